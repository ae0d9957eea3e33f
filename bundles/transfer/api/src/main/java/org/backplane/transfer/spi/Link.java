package org.backplane.transfer.spi;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.backplane.api.BackplaneException;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.backplane.transfer.Peer;
import org.backplane.transfer.RemoteRegion;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a peer. It is thread-safe.
 *
 * <p>Each use holds it, and so the core closes it only after the last: an engine that loses a connection reports its
 * transfers as failed, though their bytes still move.
 */
final class Link implements PeerConnection {
    private final Engine.Connection connection;
    private final AtomicBoolean dropped = new AtomicBoolean();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable PeerConnection handle;
    private volatile Descriptor descriptor;
    private volatile Set<RemoteRegion> regions;
    private volatile boolean failed;

    private Link(Engine.Connection connection, Descriptor descriptor) {
        this.connection = connection;
        this.descriptor = descriptor;
        this.regions = Set.copyOf(descriptor.peer().regions());
    }

    static Link open(Owner agent, Engine engine, Descriptor descriptor) {
        PeerConnection handle = agent.own(
                PeerConnection.class,
                _ -> new Link(engine.connect(descriptor.peer().name(), descriptor.metadata()), descriptor));
        try (Hold<Link> made = Hold.on(handle, Link.class)) {
            made.get().handle = handle;
            return made.get();
        }
    }

    /** Returns the engine's side, which may be used while this is held. */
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
        Hold<Link> hold = failed || next.epoch() != descriptor.epoch() ? null : hold();
        if (hold == null) {
            return false;
        }
        try (hold) {
            if (!regions.containsAll(next.peer().regions())) {
                connection.refresh(next.metadata());
                regions = Set.copyOf(next.peer().regions());
                descriptor = next;
            }
            return true;
        } catch (BackplaneException e) {
            markFailed();
            throw e;
        }
    }

    /** Notes a failure, after which the engine may have forgotten the peer. */
    void markFailed() {
        failed = true;
    }

    /** Returns a hold, or null if it was dropped. It throws if its agent is closed. */
    @Nullable
    Hold<Link> hold() {
        try {
            return isDropped() ? null : Hold.on(requireNonNull(handle), Link.class);
        } catch (IllegalStateException closedMeanwhile) {
            if (isDropped()) {
                return null;
            }
            throw closedMeanwhile;
        }
    }

    /** Refuses new uses, and returns whether it had not done so before. */
    boolean drop() {
        boolean first = !dropped.getAndSet(true);
        requireNonNull(handle).close();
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

    @Override
    public void close() {
        try {
            connection.close();
        } finally {
            closed.countDown();
        }
    }
}
