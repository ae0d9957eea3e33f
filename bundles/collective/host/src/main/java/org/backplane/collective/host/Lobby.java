package org.backplane.collective.host;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ranks that wait for the rest of their communicator. */
final class Lobby {
    private static final int MOST_NAMED = 16;

    // Static, because a reload may come between the calls of two ranks.
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final Map<Long, Lobby> OPEN = new HashMap<>();

    private final Condition filled = LOCK.newCondition();
    private final BitSet present = new BitSet();
    private final Rendezvous rendezvous;

    private Lobby(int size) {
        rendezvous = new Rendezvous(size);
    }

    static Rendezvous join(long root, int rank, int size, long nanos) throws TimeoutException, InterruptedException {
        LOCK.lock();
        try {
            Lobby lobby = OPEN.computeIfAbsent(root, _ -> new Lobby(size));
            lobby.admit(rank, size);
            try {
                lobby.awaitOthers(nanos);
                return lobby.rendezvous;
            } finally {
                if (!lobby.isFull()) {
                    lobby.present.clear(rank);
                }
                if (lobby.isFull() || lobby.present.isEmpty()) {
                    OPEN.remove(root, lobby);
                }
            }
        } finally {
            LOCK.unlock();
        }
    }

    private void admit(int rank, int size) {
        if (size != rendezvous.size()) {
            throw new IllegalArgumentException(
                    "rank %d counts %d ranks, and those that wait count %d: pass one size on all"
                            .formatted(rank, size, rendezvous.size()));
        }
        if (present.get(rank)) {
            throw new IllegalArgumentException("rank " + rank + " has joined already: give each thread its own rank");
        }
        present.set(rank);
        if (isFull()) {
            filled.signalAll();
        }
    }

    private boolean isFull() {
        return present.cardinality() == rendezvous.size();
    }

    private void awaitOthers(long nanos) throws TimeoutException, InterruptedException {
        try {
            long left = nanos;
            while (!isFull()) {
                if (left <= 0) {
                    throw new TimeoutException("no thread of this JVM came as rank " + missing());
                }
                left = filled.awaitNanos(left);
            }
        } catch (InterruptedException e) {
            if (!isFull()) {
                throw e;
            }
            Thread.currentThread().interrupt(); // The others count on this rank by now.
        }
    }

    private String missing() {
        String named = IntStream.range(0, rendezvous.size())
                .filter(rank -> !present.get(rank))
                .limit(MOST_NAMED)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(", "));
        return rendezvous.size() - present.cardinality() > MOST_NAMED ? named + " and more" : named;
    }
}
