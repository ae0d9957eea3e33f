package org.backplane.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/** Platform and virtual threads that repeat a call, and keep whatever it throws. */
@SuppressWarnings("try") // An interrupt ends a test that has run out of time.
public final class Load implements AutoCloseable {
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final Semaphore calls = new Semaphore(0);
    private final List<Thread> threads = new ArrayList<>();
    private final Semaphore resting = new Semaphore(0);
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private volatile boolean stopped;

    public Load(int threadsOfEachKind, Runnable call) {
        for (int i = 0; i < threadsOfEachKind; i++) {
            for (Thread.Builder kind : List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual())) {
                threads.add(kind.start(() -> {
                    repeat(call);
                    resting.release();
                    closed.join();
                }));
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Virtual threads that never yield would keep the others off the carriers.
    private void repeat(Runnable call) {
        while (!stopped) {
            try {
                call.run();
            } catch (Throwable e) {
                failures.add(e);
            }
            calls.release();
            Thread.yield();
        }
    }

    public void awaitCalls(int count) throws InterruptedException {
        calls.drainPermits();
        calls.acquire(count);
    }

    /**
     * Returns when each thread has left its loop, and keeps them alive with their thread-local values. While a compiled
     * loop runs, the JVM keeps every class that it inlined, so only now can all unused classes be collected.
     */
    public void rest() throws InterruptedException {
        stopped = true;
        resting.acquire(threads.size());
    }

    /** Ends the threads, and fails if any call did. */
    @Override
    public void close() throws InterruptedException {
        stopped = true;
        closed.complete(true);
        for (Thread thread : threads) {
            thread.join();
        }
        if (!failures.isEmpty()) {
            throw new AssertionError(failures.size() + " calls failed", failures.peek());
        }
    }
}
