package org.backplane.collective.host;

import java.util.ArrayList;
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
final class Rendezvous {
    /** Who takes part in an operation: a sender and a receiver, or {@link #ALL}. */
    record Route(int from, int to) {
        static final Route ALL = new Route(-1, -1);
    }

    /** Names a meeting: the operation with this number among those on a route. */
    record Key(Route route, long number) {}

    /** One rank's part in a meeting. */
    record Part(Key key, Operation operation) {}

    private static final class Meeting {
        final SortedMap<Integer, Operation> parts = new TreeMap<>();
        final Route route;
        boolean running;
        boolean done;

        Meeting(Route route) {
            this.route = route;
        }
    }

    private final int size;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Map<Key, Meeting> meetings = new HashMap<>();
    private final BitSet left = new BitSet();
    private volatile @Nullable String failure;

    Rendezvous(int size) {
        this.size = size;
    }

    int size() {
        return size;
    }

    /**
     * Arrives at all of a rank's meetings before it waits for any, and returns when they are done. After a failure it
     * still waits for those that another rank is computing, since that uses this rank's buffers.
     */
    void meet(int rank, List<Part> parts) {
        lock.lock();
        try {
            List<Meeting> awaited = new ArrayList<>();
            parts.forEach(part -> awaited.add(arrive(rank, part)));
            while (true) {
                awaited.removeIf(meeting -> meeting.done);
                if (awaited.isEmpty()) {
                    return;
                }
                if (awaited.stream().noneMatch(meeting -> meeting.running)) {
                    awaited.forEach(meeting -> requireAllComing(meeting.route));
                    requireSound();
                }
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Adds a part, and runs the meeting if it was the last. After a failure, nothing runs. */
    private Meeting arrive(int rank, Part part) {
        Route route = part.key().route();
        if (failure != null) {
            return new Meeting(route);
        }
        Meeting meeting = meetings.computeIfAbsent(part.key(), _ -> new Meeting(route));
        Map.Entry<Integer, Operation> first = meeting.parts.firstEntry();
        if (first != null && !matches(first.getValue(), part.operation())) {
            fail("rank %d queued %s where rank %d queued %s"
                    .formatted(rank, describe(part.operation()), first.getKey(), describe(first.getValue())));
            return meeting;
        }
        meeting.parts.put(rank, part.operation());
        if (meeting.parts.size() == (route.equals(Route.ALL) ? size : 2)) {
            meetings.remove(part.key());
            run(meeting);
        }
        return meeting;
    }

    private static boolean matches(Operation a, Operation b) {
        return a.count() == b.count()
                && a.type() == b.type()
                && (a.isPointToPoint()
                        || (a.kind() == b.kind() && a.reduction() == b.reduction() && a.rank() == b.rank()));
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
