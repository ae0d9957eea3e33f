package org.backplane.device.spi;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** A stream as the resources that it used see it: something to wait for, which is safe also once it is destroyed. */
final class Backlog {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final AtomicReference<@Nullable BackplaneException> unreported = new AtomicReference<>();
    private volatile @Nullable Runnable synchronize;

    Backlog(Runnable synchronize) {
        this.synchronize = synchronize;
    }

    /** Waits for the stream. A vendor may report a failure only once, so that is kept for {@link #report}. */
    void await() {
        lock.readLock().lock();
        try {
            Runnable wait = synchronize;
            if (wait != null) {
                wait.run();
            }
        } catch (BackplaneException e) {
            unreported.compareAndSet(null, e);
        } finally {
            lock.readLock().unlock();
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
        await();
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
