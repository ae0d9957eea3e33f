package org.backplane.device.spi;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** The waits for one stream, which are numbered, and are safe also once the stream is destroyed. It is thread-safe. */
final class Backlog {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final AtomicLong begun = new AtomicLong();
    private final AtomicLong finished = new AtomicLong();
    private final AtomicReference<@Nullable BackplaneException> unreported = new AtomicReference<>();
    private volatile @Nullable Runnable synchronize;

    Backlog(Runnable synchronize) {
        this.synchronize = synchronize;
    }

    /** Returns the number of the next wait to begin, which covers all that is queued now. */
    long nextWait() {
        return begun.get() + 1;
    }

    boolean hasFinished(long wait) {
        return finished.get() >= wait;
    }

    /** Waits for the stream, and throws its failure. */
    void await() {
        lock.readLock().lock();
        try {
            long number = begun.incrementAndGet();
            Runnable wait = synchronize;
            if (wait != null) {
                wait.run();
            }
            finished.accumulateAndGet(number, Math::max);
        } finally {
            lock.readLock().unlock();
        }
    }

    /** Waits for a resource's sake. A vendor may report a failure only once, so that is kept for {@link #report}. */
    void awaitQuietly() {
        try {
            await();
        } catch (BackplaneException e) {
            unreported.compareAndSet(null, e);
        }
    }

    void report() {
        BackplaneException failure = unreported.getAndSet(null);
        if (failure != null) {
            throw failure;
        }
    }

    /** Waits for the stream and for those who wait for it. The stream can be destroyed then. */
    void end() {
        awaitQuietly();
        lock.writeLock().lock();
        try {
            synchronize = null;
        } finally {
            lock.writeLock().unlock();
        }
    }

    boolean hasEnded() {
        return synchronize == null;
    }
}
