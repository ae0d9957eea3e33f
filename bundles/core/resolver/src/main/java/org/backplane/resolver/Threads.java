package org.backplane.resolver;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Ffm;

/** Makes the resolver's threads. They are daemons, and inherit nothing that would keep a caller's bundle alive. */
final class Threads {
    /** What Linux gives a native thread, and so what constructors and destructors in a library expect. */
    static final long STACK = 8L << 20;

    private Threads() {}

    static Thread create(String job, long stackBytes, Runnable task) {
        Thread thread = Thread.ofPlatform()
                .name("Backplane " + job)
                .daemon()
                .stackSize(stackBytes)
                .inheritInheritableThreadLocals(false)
                .unstarted(task);
        thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
        return thread;
    }

    static void start(String job, Runnable task) {
        create(job, STACK, task).start();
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
