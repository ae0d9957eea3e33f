package org.backplane.runtime;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Asks which bundle is making a live object, as often as that is affordable. The answer takes a stack walk, which costs
 * many times what the object does.
 *
 * <p>Each kind has an allowance of its own, so that a flood of brief events hides no stream's maker. A bundle that
 * leaks objects in a flood is still named for some of them.
 */
final class MakerSampler {
    static final int BURST = 1000;
    static final long INTERVAL_NANOS = 1_000_000;

    /** After a refusal, so many more follow without a look at the clock, which is a quarter of an object's cost. */
    static final int UNTIMED_REFUSALS = 15;

    private static final class Allowance {
        /** The time up to which walks are paid for. */
        final AtomicLong paid;

        /** A lost update only moves a sample. */
        int refusalsLeft;

        Allowance(long paid) {
            this.paid = new AtomicLong(paid);
        }
    }

    private final Supplier<Optional<String>> caller;
    private final LongSupplier clock;
    private final Map<String, Allowance> byKind = new ConcurrentHashMap<>();

    MakerSampler(Supplier<Optional<String>> caller, LongSupplier clock) {
        this.caller = caller;
        this.clock = clock;
    }

    Optional<String> makerOf(String kind) {
        Allowance known = byKind.get(kind);
        if (known != null && known.refusalsLeft > 0) {
            known.refusalsLeft--;
            return Optional.empty();
        }
        long now = clock.getAsLong();
        long oldest = now - BURST * INTERVAL_NANOS;
        Allowance allowance = known != null ? known : byKind.computeIfAbsent(kind, _ -> new Allowance(oldest));
        if (now - allowance.paid.get() < INTERVAL_NANOS) {
            allowance.refusalsLeft = UNTIMED_REFUSALS;
            return Optional.empty();
        }
        allowance.paid.updateAndGet(time -> (time - oldest < 0 ? oldest : time) + INTERVAL_NANOS);
        return caller.get();
    }
}
