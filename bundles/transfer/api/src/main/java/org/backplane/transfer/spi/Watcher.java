package org.backplane.transfer.spi;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.backplane.spi.DaemonThreads;
import org.backplane.transfer.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * Drives one agent's transfers to their end when no caller does. It is thread-safe.
 *
 * <p>Its thread ends once there has been nothing to do for a while, so an idle agent has none. While it runs, a new
 * transfer does not wake it, which would cost more than a small transfer does.
 */
final class Watcher {
    static final long TICK_NANOS = Duration.ofMillis(5).toNanos();
    private static final int IDLE_TICKS = 20;

    private final Set<CheckedTransfer> running = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Thread> thread = new AtomicReference<>();
    private volatile boolean used;

    void add(CheckedTransfer transfer) {
        running.add(transfer);
        used = true;
        if (thread.get() == null) {
            Thread created = DaemonThreads.create("transfer watcher", 0, this::run);
            if (thread.compareAndSet(null, created)) {
                created.start();
            }
        }
    }

    void remove(CheckedTransfer transfer) {
        running.remove(transfer);
    }

    void wake() {
        LockSupport.unpark(thread.get());
    }

    private void run() {
        do {
            try {
                watchUntilIdle();
            } finally {
                thread.set(null);
            }
            // A transfer that was added just now may have counted on this thread.
        } while (!running.isEmpty() && thread.compareAndSet(null, Thread.currentThread()));
    }

    private void watchUntilIdle() {
        for (int idle = 0; idle < IDLE_TICKS; ) {
            idle = used || !running.isEmpty() ? 0 : idle + 1;
            used = false;
            long pause = Long.MAX_VALUE;
            for (CheckedTransfer transfer : running) {
                if (transfer.poll() == Transfer.State.RUNNING) {
                    pause = Math.min(pause, transfer.patience());
                }
            }
            LockSupport.parkNanos(pause == Long.MAX_VALUE ? TICK_NANOS : pause);
        }
    }
}
