package org.backplane.collective.spi;

import org.backplane.collective.DataType;
import org.backplane.collective.spi.Operation.Kind;

/** How many bytes an operation reads and writes on one rank. */
record Extents(Kind kind, long send, long receive) {
    static Extents of(Kind kind, long count, DataType type, int size) {
        if (count < 0 || count > Long.MAX_VALUE / type.byteSize() / size) {
            throw new IllegalArgumentException(
                    "a count of " + count + " is impossible: pass the number of elements, 0 or more");
        }
        long block = count * type.byteSize();
        return switch (kind) {
            case ALL_GATHER -> new Extents(kind, block, block * size);
            case REDUCE_SCATTER -> new Extents(kind, block * size, block);
            case ALL_TO_ALL -> new Extents(kind, block * size, block * size);
            case ALL_REDUCE, BROADCAST, REDUCE, SEND, RECEIVE, BARRIER -> new Extents(kind, block, block);
        };
    }

    /** Libraries give wrong results, and no error, for any other overlap. */
    void requireApartOrInPlace(long from, long to, int rank) {
        boolean apart = from + send <= to || to + receive <= from;
        boolean inPlace = switch (kind) {
            case ALL_GATHER -> from == to + rank * send;
            case REDUCE_SCATTER -> to == from + rank * receive;
            case ALL_TO_ALL -> false;
            case ALL_REDUCE, BROADCAST, REDUCE, SEND, RECEIVE, BARRIER -> from == to;
        };
        if (!apart && !inPlace) {
            throw new IllegalArgumentException(
                    "the two buffers overlap, and not as an operation in place does: use separate ones");
        }
    }
}
