package org.backplane.tests.support;

import java.util.concurrent.CompletableFuture;

/** Holds the thread that runs it until the test lets it go. */
public final class Pause implements Runnable {
    private final CompletableFuture<Void> reached = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @Override
    public void run() {
        reached.complete(null);
        released.join();
    }

    public void awaitReached() throws Exception {
        reached.get();
    }

    public void release() {
        released.complete(null);
    }
}
