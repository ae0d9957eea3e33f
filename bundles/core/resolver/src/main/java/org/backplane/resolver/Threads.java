package org.backplane.resolver;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Ffm;
import org.backplane.spi.DaemonThreads;

/** Starts the resolver's threads, which may run a library's code, and waits for their results. */
final class Threads {
    /** What Linux gives a native thread, and so what constructors and destructors in a library expect. */
    static final long STACK = 8L << 20;

    private Threads() {}

    static void start(String job, Runnable task) {
        DaemonThreads.create(job, STACK, task).start();
    }

    /** Waits interruptibly for a future that never fails. */
    static <T> T await(Future<T> future) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (ExecutionException e) {
            throw Ffm.unchecked(e);
        }
    }

    static BackplaneException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new BackplaneException("interrupted while waiting for a backend", cause);
    }
}
