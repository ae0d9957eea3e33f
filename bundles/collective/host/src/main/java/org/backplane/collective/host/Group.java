package org.backplane.collective.host;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.api.BackplaneException;
import org.backplane.collective.spi.Operation;
import org.jspecify.annotations.Nullable;

/**
 * Where the streams of a communicator's ranks meet. The last to reach an operation does it for all, while the others
 * wait, which keeps their buffers from being freed. The first failure ends all later work. It is thread-safe.
 */
final class Group {
    /** Who takes part in an operation: a sender and a receiver, or {@link #ALL}. */
    record Route(int from, int to) {
        static final Route ALL = new Route(-1, -1);
    }

    private record Key(Route route, long number) {}

    private static final class Meeting {
        final SortedMap<Integer, Operation> parts = new TreeMap<>();
        boolean running;
        boolean done;
    }

    private final int size;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Map<Key, Meeting> meetings = new HashMap<>();
    private final BitSet left = new BitSet();
    private volatile @Nullable String failure;

    Group(int size) {
        this.size = size;
    }

    int size() {
        return size;
    }

    /** Returns when the operation is done for this rank. */
    void meet(Route route, long number, int rank, Operation operation) {
        Key key = new Key(route, number);
        lock.lock();
        try {
            requireSound();
            Meeting meeting = meetings.computeIfAbsent(key, _ -> new Meeting());
            requireMatch(meeting, rank, operation);
            meeting.parts.put(rank, operation);
            if (meeting.parts.size() == (route.equals(Route.ALL) ? size : 2)) {
                meetings.remove(key);
                run(meeting);
            }
            while (!meeting.done) {
                if (!meeting.running) {
                    requireAllComing(route);
                    requireSound();
                }
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    private void requireMatch(Meeting meeting, int rank, Operation operation) {
        Map.Entry<Integer, Operation> first = meeting.parts.firstEntry();
        if (first != null && !matches(first.getValue(), operation)) {
            fail("rank %d queued %s where rank %d queued %s"
                    .formatted(rank, describe(operation), first.getKey(), describe(first.getValue())));
            requireSound();
        }
    }

    private static boolean matches(Operation a, Operation b) {
        boolean pair = a.kind() == Operation.Kind.SEND || a.kind() == Operation.Kind.RECEIVE;
        return a.count() == b.count()
                && a.type() == b.type()
                && (pair || (a.kind() == b.kind() && a.reduction() == b.reduction() && a.rank() == b.rank()));
    }

    private static String describe(Operation operation) {
        String data = operation.kind() + " of " + operation.count() + " " + operation.type();
        return switch (operation.kind()) {
            case BARRIER -> operation.kind().toString();
            case ALL_REDUCE, REDUCE_SCATTER -> data + " by " + operation.reduction();
            case REDUCE -> data + " by " + operation.reduction() + " to rank " + operation.rank();
            case BROADCAST -> data + " from rank " + operation.rank();
            case ALL_GATHER, ALL_TO_ALL, SEND, RECEIVE -> data;
        };
    }

    /** Computes without the lock, so that transfers between other pairs go on. */
    private void run(Meeting meeting) {
        meeting.running = true;
        lock.unlock();
        try {
            Transfers.run(List.copyOf(meeting.parts.values()));
            lock.lock();
            meeting.done = true;
            changed.signalAll();
        } catch (RuntimeException | Error e) {
            lock.lock();
            meeting.running = false;
            fail("an operation threw " + e);
        }
    }

    /** A rank leaves only after its own work, so one that has left cannot be part of a meeting that still waits. */
    private void requireAllComing(Route route) {
        left.stream()
                .filter(rank -> route.equals(Route.ALL) || rank == route.from() || rank == route.to())
                .findFirst()
                .ifPresent(rank -> fail("rank " + rank + " was closed while another still needed it"));
    }

    private void requireSound() {
        Optional<BackplaneException> failed = failure();
        if (failed.isPresent()) {
            throw failed.get();
        }
    }

    Optional<BackplaneException> failure() {
        return Optional.ofNullable(failure)
                .map(cause -> new BackplaneException("a communicator of " + HostCollectives.NAME + " failed, as "
                        + cause + ": close it on all ranks, and queue the same operations on all ranks of a new one"));
    }

    void fail(String cause) {
        lock.lock();
        try {
            if (failure == null) {
                failure = cause;
            }
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    void leave(int rank) {
        lock.lock();
        try {
            left.set(rank);
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }
}
