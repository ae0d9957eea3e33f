package org.backplane.transfer.spi;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Paces one wait for an engine, which can only be polled. */
final class Backoff {
    /** Even a yield slows a small transfer over TCP by half, and those end within this time. */
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** A sleep takes at least 60 µs, which would add noticeably to any wait shorter than this. */
    private static final long YIELD_NANOS = Duration.ofMillis(2).toNanos();

    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(10).toNanos();

    /** A pause is this fraction of the time waited, which bounds what it adds. */
    private static final int FRACTION = 32;

    private final long start = System.nanoTime();
    private final long allowed;

    Backoff(Duration timeout) {
        this.allowed = TimeUnit.NANOSECONDS.convert(timeout);
    }

    static long pauseAfter(long waitedNanos) {
        return Math.clamp(waitedNanos / FRACTION, 1, LONGEST_PAUSE_NANOS);
    }

    /** Pauses before the next look, or returns false if the time has passed. */
    @SuppressWarnings("ThreadPriorityCheck") // The engine's own threads may need this core.
    boolean pause() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long waited = System.nanoTime() - start;
        if (waited >= allowed) {
            return false;
        }
        if (waited < SPIN_NANOS) {
            Thread.onSpinWait();
        } else if (waited < YIELD_NANOS) {
            Thread.yield();
        } else {
            LockSupport.parkNanos(Math.min(pauseAfter(waited), allowed - waited));
        }
        return true;
    }
}
