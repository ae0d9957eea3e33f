package org.backplane.device.spi;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/**
 * Counts a stream's synchronizations, so that a buffer can tell whether its last use has finished. It outlives its
 * stream, after which every wait returns at once. It is thread-safe.
 */
final class StreamSynchronizer {
    private final long stream;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final ReentrantLock aborting = new ReentrantLock();
    private final AtomicLong begun = new AtomicLong();
    private final AtomicLong finished = new AtomicLong();
    private final AtomicReference<@Nullable BackplaneException> unreported = new AtomicReference<>();
    private volatile @Nullable DeviceAccess access;

    StreamSynchronizer(DeviceAccess access, long stream) {
        this.access = access;
        this.stream = stream;
    }

    /** Returns the number of the next wait to begin, which covers all that is queued now. */
    long nextWait() {
        return begun.get() + 1;
    }

    boolean hasFinished(long wait) {
        return finished.get() >= wait;
    }

    /** Waits for the stream, and throws the earliest failure that no caller has seen. */
    void synchronize() {
        try {
            await();
        } catch (BackplaneException e) {
            BackplaneException earlier = unreported.getAndSet(null);
            if (earlier == null) {
                throw e;
            }
            earlier.addSuppressed(e);
            throw earlier;
        }
        report();
    }

    private void await() {
        lock.readLock().lock();
        try {
            long number = begun.incrementAndGet();
            DeviceAccess open = access;
            if (open != null) {
                open.runBlocking(() -> open.driver().synchronizeStream(stream));
            }
            finished.accumulateAndGet(number, Math::max);
        } finally {
            lock.readLock().unlock();
            awaitAbort();
        }
    }

    /** Waits for a running abort: that wakes a waiting thread early, while the device may still use the work's memory. */
    @SuppressWarnings("LockNotBeforeTry")
    private void awaitAbort() {
        if (aborting.isLocked()) {
            aborting.lock();
            aborting.unlock();
        }
    }

    /** Waits without throwing. A vendor may report a failure only once, so it is kept for {@link #report}. */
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

    /** Drops all that is queued, and returns false if the vendor cannot. It counts as a wait. */
    boolean abort() {
        lock.readLock().lock();
        aborting.lock();
        try {
            long number = begun.incrementAndGet();
            DeviceAccess open = access;
            if (open != null && !isIdle(open)) {
                if (!open.blocking(() -> open.driver().abortStream(stream))) {
                    return false;
                }
                unreported.compareAndSet(
                        null,
                        new BackplaneException("a stream of " + open.device()
                                + " was aborted, so its queued work was dropped: queue it again"));
            }
            finished.accumulateAndGet(number, Math::max);
            return true;
        } finally {
            aborting.unlock();
            lock.readLock().unlock();
        }
    }

    private boolean isIdle(DeviceAccess open) {
        try {
            return open.driver().isStreamIdle(stream);
        } catch (BackplaneException e) {
            unreported.compareAndSet(null, e); // What is queued behind the failure may still be waiting.
            return false;
        }
    }

    /** Waits for the stream and for those who wait for it. The stream can be destroyed then. */
    void end() {
        awaitQuietly();
        lock.writeLock().lock();
        try {
            access = null;
        } finally {
            lock.writeLock().unlock();
        }
    }

    /** Runs a call on the stream, which is not destroyed meanwhile. Returns false, and runs nothing, if it has ended. */
    boolean runIfOpen(Runnable call) {
        lock.readLock().lock();
        try {
            if (hasEnded()) {
                return false;
            }
            call.run();
            return true;
        } finally {
            lock.readLock().unlock();
        }
    }

    boolean hasEnded() {
        return access == null;
    }
}
