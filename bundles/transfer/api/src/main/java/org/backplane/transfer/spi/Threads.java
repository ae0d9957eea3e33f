package org.backplane.transfer.spi;

/** This bundle's threads. They inherit nothing that would keep their first caller's bundle in memory. */
final class Threads {
    private Threads() {}

    static Thread create(String name, Runnable work) {
        Thread thread = Thread.ofPlatform()
                .name("backplane transfer " + name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(work);
        thread.setContextClassLoader(null);
        return thread;
    }
}
