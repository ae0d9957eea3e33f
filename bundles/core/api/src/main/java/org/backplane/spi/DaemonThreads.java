package org.backplane.spi;

/**
 * Makes a backend's own platform threads. They keep no JVM running, and inherit nothing from the thread that happened
 * to start them, which would keep that caller's bundle in memory.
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
        Thread thread = Thread.ofPlatform()
                .name("Backplane " + job)
                .daemon()
                .stackSize(stackBytes)
                .inheritInheritableThreadLocals(false)
                .unstarted(task);
        thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
        return thread;
    }

    public static void start(String job, Runnable task) {
        create(job, 0, task).start();
    }
}
