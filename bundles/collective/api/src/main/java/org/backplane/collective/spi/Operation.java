package org.backplane.collective.spi;

import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;

/**
 * One checked operation, as a driver gets it. What its kind does not use is the same on all ranks.
 *
 * @param send the address that it reads
 * @param receive the address that it writes; the same as {@code send} where there is one buffer
 * @param count as the caller gave it, and 0 for a barrier alone
 * @param rank the root or the peer
 */
public record Operation(Kind kind, long send, long receive, long count, DataType type, Reduction reduction, int rank) {
    /** The methods of {@link Communicator}. */
    public enum Kind {
        ALL_REDUCE,
        BROADCAST,
        REDUCE,
        ALL_GATHER,
        REDUCE_SCATTER,
        ALL_TO_ALL,
        SEND,
        RECEIVE,
        BARRIER
    }

    /** Returns whether it is a send or a receive. */
    public boolean isPointToPoint() {
        return kind == Kind.SEND || kind == Kind.RECEIVE;
    }

    /** Returns the size of {@code count} elements. */
    public long bytes() {
        return count * type.byteSize();
    }
}
