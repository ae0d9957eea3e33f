package org.backplane.transfer.spi;

import java.util.List;
import org.backplane.transfer.Notification;
import org.backplane.transfer.RemoteRegion;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One agent of a transfer library, with no checks.
 *
 * <p>Registering, deregistering and exporting are called one at a time, and so is connecting. All else may run side by
 * side. Every range is inside registered memory, which stays registered until its operations have ended.
 */
@ConsumerType
public interface Engine extends AutoCloseable {
    /** Which way the bytes go, as the initiator sees it. */
    enum Direction {
        READ,
        WRITE
    }

    /** One range of a batch. It is never empty. */
    record Span(Memory local, long localOffset, RemoteRegion remote, long remoteOffset, long bytes) {
        public long localAddress() {
            return local.unsafeAddress() + localOffset;
        }

        public long remoteAddress() {
            return remote.address() + remoteOffset;
        }
    }

    /** The way to one peer. There is one at a time for each name. */
    @ConsumerType
    interface Connection extends AutoCloseable {
        /** Takes later metadata of the same peer, which has deregistered nothing. Operations may be running. */
        void refresh(byte[] metadata);

        /** Starts moving at least one span, with one kind of memory on each side. If this throws, nothing is moving. */
        Operation start(Direction direction, List<Span> spans, byte @Nullable [] notification);

        void send(byte[] message);

        /** Called after its operations have ended. */
        @Override
        void close();
    }

    /** A running transfer. One thread at a time polls it, until it has ended. */
    @ConsumerType
    interface Operation {
        /** One that was done by the time that it had started. */
        Operation DONE = () -> true;

        /** Starts a copy on a shared thread. */
        static Operation copying(Runnable copy) {
            return Background.copy(copy);
        }

        /** Starts a call that may wait for a peer, on a thread of its own. */
        static Operation calling(Runnable call) {
            return Background.call(call);
        }

        /**
         * Returns whether it is done, without blocking, and releases what it used if so. It throws its failure only
         * once nothing touches its memory any more.
         */
        boolean poll();
    }

    /** Registers host or device memory, which overlaps no other. */
    void register(Memory memory);

    void deregister(Memory memory);

    /** Returns what a peer's {@link #connect} needs to reach the memory that is registered now. */
    byte[] metadata();

    Connection connect(String peer, byte[] metadata);

    List<Notification> drainNotifications();

    /** Called after its connections are closed. */
    @Override
    void close();
}
