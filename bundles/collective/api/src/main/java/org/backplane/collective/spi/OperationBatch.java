package org.backplane.collective.spi;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Submission;
import org.jspecify.annotations.Nullable;

/**
 * Checked operations that one thread queues together: those of a group, or a single one. It holds their stream and
 * their buffers until it is closed.
 */
final class OperationBatch implements AutoCloseable {
    /** Bytes that an operation reads, or writes. */
    private record Access(int operation, long start, long end, boolean writes) {}

    private final Device device;
    private final int rank;
    private final int size;
    private final List<Operation> operations = new ArrayList<>();
    private @Nullable Stream stream;
    private @Nullable Submission work;

    OperationBatch(Device device, int rank, int size) {
        this.device = device;
        this.rank = rank;
        this.size = size;
    }

    /** Returns the submission that holds the buffers. The first operation decides its stream. */
    Submission on(Stream wanted) {
        Submission open = work;
        if (open == null) {
            open = Submission.on(wanted, device);
            work = open;
            stream = wanted;
        } else if (!wanted.equals(stream)) {
            throw new IllegalArgumentException("the operations of a group share one stream: make a group for each");
        }
        return open;
    }

    void add(Operation operation) {
        operations.add(operation);
    }

    boolean isEmpty() {
        return operations.isEmpty();
    }

    Stream stream() {
        return requireNonNull(stream);
    }

    /**
     * Returns the operations in the order that drivers get them: collectives first, then sends and receives.
     *
     * @throws IllegalArgumentException if one writes what another uses
     */
    List<Operation> operations() {
        if (operations.size() > 1) {
            requireIndependent();
            operations.sort(Comparator.comparing(Operation::isPointToPoint));
        }
        return List.copyOf(operations);
    }

    /** Libraries run a group's operations at the same time, and report no conflict. */
    private void requireIndependent() {
        List<Access> accesses = new ArrayList<>();
        for (int index = 0; index < operations.size(); index++) {
            addAccesses(index, operations.get(index), accesses);
        }
        accesses.sort(Comparator.comparingLong(Access::start));
        List<Access> open = new ArrayList<>();
        for (Access next : accesses) {
            open.removeIf(earlier -> earlier.end() <= next.start());
            for (Access earlier : open) {
                if (earlier.operation() != next.operation() && (earlier.writes() || next.writes())) {
                    throw new IllegalArgumentException(
                            "%s and %s of one group overlap in memory that one of them writes: queue them one after the other"
                                    .formatted(
                                            operations.get(earlier.operation()).kind(),
                                            operations.get(next.operation()).kind()));
                }
            }
            open.add(next);
        }
    }

    private void addAccesses(int index, Operation operation, List<Access> accesses) {
        Extents extents = Extents.of(operation.kind(), operation.count(), operation.type(), size);
        boolean writes = switch (operation.kind()) {
            case ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, RECEIVE -> true;
            case BROADCAST -> operation.rank() != rank;
            case REDUCE -> operation.rank() == rank;
            case SEND, BARRIER -> false;
        };
        accesses.add(new Access(index, operation.send(), operation.send() + extents.send(), false));
        if (writes) {
            accesses.add(new Access(index, operation.receive(), operation.receive() + extents.receive(), true));
        }
    }

    @Override
    public void close() {
        if (work != null) {
            work.close();
        }
    }
}
