package org.backplane.engine.select;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.backplane.runtime.Destination;
import org.backplane.runtime.GeneratedClass;
import org.backplane.runtime.JitHint;
import org.backplane.runtime.Threads;

/**
 * Keeps a contract's {@link JitHint} on its destination, except during a run of swaps.
 *
 * <p>Each change of the hint makes the JVM compile the callers again. So a change that closely follows another only
 * clears it, and it is set once the run is over. The calls in between cost a few nanoseconds more.
 */
final class JitHintUpdater {
    private static final long QUIET = Duration.ofMillis(500).toNanos();

    private final JitHint hint;
    private Destination current = Destination.NONE;
    private long arrivedAt = System.nanoTime() - QUIET;
    private boolean waiting;

    JitHintUpdater(Class<?> contract) {
        this.hint = GeneratedClass.hintOf(contract);
    }

    @SuppressWarnings("ReferenceEquality")
    synchronized void follow(Destination destination) {
        if (destination == current) {
            return;
        }
        current = destination;
        boolean quiet = untilQuiet() <= 0;
        // The old one goes at once in any case, since the hint keeps its bundle's classes alive.
        hint.set(quiet ? destination : Destination.NONE);
        if (destination != Destination.NONE) {
            arrivedAt = System.nanoTime();
            if (!quiet && !waiting) {
                waiting = true;
                Threads.start("hint", this::setOnceQuiet);
            }
        }
    }

    private long untilQuiet() {
        return QUIET - (System.nanoTime() - arrivedAt);
    }

    private synchronized void setOnceQuiet() {
        try {
            for (long left = untilQuiet(); left > 0; left = untilQuiet()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
            hint.set(current);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiting = false;
        }
    }
}
