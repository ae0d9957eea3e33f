package org.backplane.tests.soak;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * One use of a contract that checks its own results.
 *
 * @param subjects what wakes it by being disturbed: backends, modules or the peer
 * @param restMillis the longest rest between two uses otherwise
 */
record Workload(String name, Set<String> subjects, int restMillis, List<Excuse> excuses, Use use) {
    /** The rest of all but the cheapest workloads. */
    static final int LONG_REST = 30_000;

    interface Use {
        void run(Random random) throws Exception;
    }

    /** One that rests long, and is woken for each backend that can excuse it. */
    Workload(String name, List<Excuse> excuses, Use use) {
        this(
                name,
                Set.copyOf(excuses.stream()
                        .flatMap(excuse -> excuse.backends().stream())
                        .toList()),
                LONG_REST,
                excuses,
                use);
    }

    Workload wokenBy(String... others) {
        Set<String> all = new HashSet<>(subjects);
        all.addAll(List.of(others));
        return new Workload(name, all, restMillis, excuses, use);
    }

    Workload resting(int millis) {
        return new Workload(name, subjects, millis, excuses, use);
    }

    /** Lets swaps and departures come while the caller has objects open, or is inside a library. */
    static void linger(Random random, int mostMillis) {
        LockSupport.parkNanos(random.nextLong(Duration.ofMillis(mostMillis).toNanos()));
    }

    static byte[] bytes(Random random, int count) {
        byte[] data = new byte[count];
        random.nextBytes(data);
        return data;
    }
}
