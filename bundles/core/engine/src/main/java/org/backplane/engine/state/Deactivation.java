package org.backplane.engine.state;

import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.backplane.engine.container.Provider;
import org.backplane.runtime.Deadline;

/**
 * One occasion on which a backend left, with its dependents, and how long calls wait for a successor. It is guarded by
 * the registry's lock.
 */
public final class Deactivation {
    private static final long NO_BUNDLE = -1;

    private final String reason;
    private final long bundleId;
    private final long thread = Thread.currentThread().threadId();

    /** Until when a deployer may still bring a successor, whatever the grace period. */
    private final Supplier<Deadline> supervision;

    private boolean expectsSuccessor;
    private OptionalLong graceEnd = OptionalLong.empty();

    private Deactivation(String reason, long bundleId, Supplier<Deadline> supervision) {
        this.supervision = supervision;
        this.reason = reason;
        this.bundleId = bundleId;
        this.expectsSuccessor = bundleId != NO_BUNDLE;
    }

    public static Deactivation ofBundle(Provider provider, Supplier<Deadline> supervision) {
        return new Deactivation(
                "the bundle of " + provider.name() + " was stopped or updated",
                provider.bundle().id(),
                supervision);
    }

    public static Deactivation ofDisabling(String backend) {
        return new Deactivation(backend + " was disabled", NO_BUNDLE, () -> Deadline.PASSED);
    }

    public String reason() {
        return reason;
    }

    /** Starts the grace period. It runs from the end of the drain, since no successor can come before that. */
    public void drained(Duration grace) {
        graceEnd = OptionalLong.of(System.nanoTime() + grace.toNanos());
    }

    void uninstalled(long id) {
        if (id == bundleId) {
            expectsSuccessor = false;
        }
    }

    /** Returns how much longer the current thread should wait. The thread that stopped the bundle never does. */
    public long nanosToWait() {
        if (!expectsSuccessor || Thread.currentThread().threadId() == thread) {
            return 0;
        }
        return graceEnd.isEmpty()
                ? Long.MAX_VALUE
                : Math.max(supervision.get().nanosLeft(), graceEnd.getAsLong() - System.nanoTime());
    }

    /** Returns whether any thread may still be waiting. */
    public boolean expectsSuccessor() {
        return expectsSuccessor
                && (graceEnd.isEmpty() || graceEnd.getAsLong() - System.nanoTime() > 0 || isSupervised());
    }

    boolean isSupervised() {
        return !supervision.get().hasPassed();
    }
}
