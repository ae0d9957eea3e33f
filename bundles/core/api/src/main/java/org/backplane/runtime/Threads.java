package org.backplane.runtime;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.backplane.api.BackplaneException;
import org.backplane.spi.DaemonThreads;

/** Starts the core's threads, which may run a library's code, and waits for their results. */
public final class Threads {
    /** What Linux gives a native thread, and so what constructors and destructors in a library expect. */
    public static final long STACK = 8L << 20;

    private Threads() {}

    public static void start(String job, Runnable task) {
        DaemonThreads.create(job, STACK, task).start();
    }

    /** Waits interruptibly for a future that never fails. */
    public static <T> T await(Future<T> future) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (ExecutionException e) {
            throw Ffm.unchecked(e);
        }
    }

    public static BackplaneException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new BackplaneException("interrupted while waiting for a backend", cause);
    }
}
