package org.backplane.transfer.spi;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.transfer.Peer;
import org.backplane.transfer.RemoteRegion;

/**
 * One connection to a peer. It is thread-safe.
 *
 * <p>It closes only after its last use: an engine that loses a connection reports its transfers as failed, though their
 * bytes still move.
 */
final class Link {
    private final Engine.Connection connection;
    private final AtomicInteger uses = new AtomicInteger(1);
    private final AtomicBoolean dropped = new AtomicBoolean();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile Descriptor descriptor;
    private volatile Set<RemoteRegion> regions;
    private volatile boolean failed;

    Link(Engine.Connection connection, Descriptor descriptor) {
        this.connection = connection;
        this.descriptor = descriptor;
        this.regions = Set.copyOf(descriptor.peer().regions());
    }

    Engine.Connection connection() {
        return connection;
    }

    Peer peer() {
        return descriptor.peer();
    }

    boolean has(RemoteRegion region) {
        return regions.contains(region);
    }

    /** Takes a descriptor without disturbing running transfers, and returns false if that needs a new connection. */
    boolean refresh(Descriptor next) {
        if (failed || next.epoch() != descriptor.epoch() || !acquire()) {
            return false;
        }
        try {
            if (!regions.containsAll(next.peer().regions())) {
                connection.refresh(next.metadata());
                regions = Set.copyOf(next.peer().regions());
                descriptor = next;
            }
            return true;
        } finally {
            release();
        }
    }

    /** Notes a failure, after which the engine may have forgotten the peer. */
    void markFailed() {
        failed = true;
    }

    boolean acquire() {
        return !dropped.get() && uses.getAndUpdate(now -> now > 0 ? now + 1 : 0) > 0;
    }

    void release() {
        if (uses.decrementAndGet() == 0) {
            try {
                connection.close();
            } finally {
                closed.countDown();
            }
        }
    }

    /** Refuses new uses, and returns whether it had not done so before. */
    boolean drop() {
        boolean first = !dropped.getAndSet(true);
        if (first) {
            release();
        }
        return first;
    }

    boolean isDropped() {
        return dropped.get();
    }

    boolean isClosed() {
        return closed.getCount() == 0;
    }

    boolean awaitClosed(Duration timeout) throws InterruptedException {
        return isClosed() || closed.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }
}
