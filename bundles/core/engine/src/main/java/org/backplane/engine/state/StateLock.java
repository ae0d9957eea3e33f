package org.backplane.engine.state;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.runtime.Threads;

/**
 * A reentrant lock with one condition, on which no thread ever waits behind a virtual thread.
 *
 * <p>The JDK's locks wake their queue one thread at a time. When that one is virtual and busy virtual threads have
 * every carrier, it does not run, and all behind it wait with the lock free: other callers, and the swap itself. So
 * virtual threads stay out of the queue, and a change wakes every waiter directly.
 */
final class StateLock {
    private static final long RETRY_NANOS = 50_000;

    private final ReentrantLock lock = new ReentrantLock();
    private CompletableFuture<Boolean> nextChange = new CompletableFuture<>();

    void lock() {
        if (!Thread.currentThread().isVirtual()) {
            lock.lock();
            return;
        }
        while (!lock.tryLock()) {
            LockSupport.parkNanos(RETRY_NANOS);
        }
    }

    void unlock() {
        lock.unlock();
    }

    /** Call this with the lock held. */
    void signalChange() {
        nextChange.complete(true);
        nextChange = new CompletableFuture<>();
    }

    /** Gives up the lock until the next change or the time limit. Call this in a loop, with the lock held. */
    void awaitChange(long nanos) {
        Future<Boolean> change = nextChange;
        int holds = lock.getHoldCount();
        for (int i = 0; i < holds; i++) {
            unlock();
        }
        try {
            change.get(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        } catch (ExecutionException | TimeoutException _) {
            // It never fails, and the caller looks at the time.
        } finally {
            for (int i = 0; i < holds; i++) {
                lock();
            }
        }
    }
}
