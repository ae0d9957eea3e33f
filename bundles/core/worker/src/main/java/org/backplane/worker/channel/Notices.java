package org.backplane.worker.channel;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackplaneException;
import org.backplane.spi.DaemonThreads;
import org.backplane.worker.memory.SharedMemory;

/**
 * What one process tells the other beside the calls themselves: an interrupt at once, and in batches what it has let go
 * of. Those are sent on a thread of their own, so that a hung worker holds up no cleaner. It is thread-safe.
 */
final class Notices {
    /** The id of the {@link Receiver} in each process. */
    static final long ID = 0;

    private static final Duration BATCH = Duration.ofMillis(50);

    interface Receiver {
        /** Returns false if that call is not running. */
        boolean interrupt(long call);

        /** Takes counts off some of the receiver's objects, and names blocks that the sender has freed. */
        void release(Map<Long, Long> counts, Set<Long> blocks);
    }

    private final Peer peer;
    private final Set<Long> blocksSent = ConcurrentHashMap.newKeySet();
    private final Runnable stopWatching = SharedMemory.watch(this::freed);
    private Map<Long, Long> counts = new HashMap<>();
    private Set<Long> blocks = new HashSet<>();
    private boolean sending;
    private boolean closed;

    Notices(Peer peer) {
        this.peer = peer;
    }

    Receiver receiver() {
        return new Receiver() {
            @Override
            public boolean interrupt(long call) {
                // Atomic with the call's end, so the thread's next call is never the one that is interrupted.
                return peer.running().computeIfPresent(call, (_, thread) -> {
                            thread.interrupt();
                            return thread;
                        })
                        != null;
            }

            @Override
            public void release(Map<Long, Long> counts, Set<Long> blocks) {
                counts.forEach(peer.exports()::release);
                if (!blocks.isEmpty() && !peer.isParent()) {
                    blocks.forEach(peer.mappings()::forget);
                    System.gc(); // An idle worker would keep their memory for good.
                }
            }
        };
    }

    /** Interrupts the thread that runs a call, and returns false if none does yet, or any more. */
    boolean interrupt(long call, Scope scope) {
        try {
            return remote(Scope.plain(scope.name(), scope.deadline())).interrupt(call);
        } catch (BackplaneException _) {
            return false; // The process has ended, as the call itself is about to learn.
        }
    }

    private Receiver remote(Scope scope) {
        return new RemoteObject(peer, ID, scope).as(Receiver.class);
    }

    /** Notes a block that the other process may keep mapped. A parent keeps none but those of live objects. */
    void watchBlock(long id) {
        if (peer.isParent()) {
            blocksSent.add(id);
        }
    }

    private synchronized void freed(long block) {
        if (blocksSent.remove(block)) {
            blocks.add(block);
            sendSoon();
        }
    }

    synchronized void release(long id, long count) {
        counts.merge(id, count, Long::sum);
        sendSoon();
    }

    private void sendSoon() {
        if (!sending && !closed) {
            DaemonThreads.start("worker notices", this::send);
            sending = true;
        }
    }

    private void send() {
        try {
            while (true) {
                LockSupport.parkNanos(BATCH.toNanos());
                Map<Long, Long> dueCounts;
                Set<Long> dueBlocks;
                synchronized (this) {
                    sending = !counts.isEmpty() || !blocks.isEmpty();
                    if (!sending) {
                        return;
                    }
                    dueCounts = counts;
                    dueBlocks = blocks;
                    counts = new HashMap<>();
                    blocks = new HashSet<>();
                }
                remote(Scope.plain("a worker", () -> Duration.ZERO)).release(dueCounts, dueBlocks);
            }
        } catch (BackplaneException _) {
            synchronized (this) {
                sending = false; // The other process has ended, and all that it held with it.
            }
        }
    }

    synchronized void close() {
        closed = true;
        stopWatching.run();
    }
}
