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

    private final Supplier<Optional<String>> caller;
    private final LongSupplier clock;
    /** For each kind, the time up to which walks are paid for. */
    private final Map<String, AtomicLong> spent = new ConcurrentHashMap<>();

    MakerSampler(Supplier<Optional<String>> caller, LongSupplier clock) {
        this.caller = caller;
        this.clock = clock;
    }

    Optional<String> makerOf(String kind) {
        long now = clock.getAsLong();
        long oldest = now - BURST * INTERVAL_NANOS;
        AtomicLong paid = spent.computeIfAbsent(kind, _ -> new AtomicLong(oldest));
        if (now - paid.get() < INTERVAL_NANOS) {
            return Optional.empty();
        }
        paid.updateAndGet(time -> (time - oldest < 0 ? oldest : time) + INTERVAL_NANOS);
        return caller.get();
    }
}
