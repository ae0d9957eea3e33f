package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Makes a backend's own platform threads. They keep no JVM running, and inherit nothing from the thread that happened
 * to start them, which would keep that caller's bundle in memory. Once ended, they keep nothing of their task.
 */
public final class DaemonThreads {
    private DaemonThreads() {}

    /**
     * Returns a thread that is not started yet.
     *
     * @param job what it does, for its name
     * @param stackBytes 0 for the JVM's default
     */
    public static Thread create(String job, long stackBytes, Runnable task) {
        // A thread that has ended still refers to its task, and Felix can keep one that has loaded a class for good.
        AtomicReference<@Nullable Runnable> pending = new AtomicReference<>(requireNonNull(task, "task"));
        Thread thread = Thread.ofPlatform()
                .name("Backplane " + job)
                .daemon()
                .stackSize(stackBytes)
                .inheritInheritableThreadLocals(false)
                .unstarted(() -> requireNonNull(pending.getAndSet(null)).run());
        thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
        return thread;
    }

    public static void start(String job, Runnable task) {
        create(job, 0, task).start();
    }
}
