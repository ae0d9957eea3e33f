package org.backplane.tests.soak;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A platform thread and a virtual thread for each workload, through one round.
 *
 * <p>Callers that never rested would take all the processor's time, mostly while nothing happens to their backend. So
 * they rest, and whoever is about to disturb a backend wakes its callers.
 */
final class Callers {
    private final Map<Workload, Semaphore> alarms = new LinkedHashMap<>();
    private final Referee referee;
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean calm;

    Callers(List<Workload> workloads, Referee referee) {
        this.referee = referee;
        workloads.forEach(workload -> alarms.put(workload, new Semaphore(0, true)));
    }

    void start(Random random) {
        calm = false;
        for (Workload workload : alarms.keySet()) {
            boolean virtualIsLast = random.nextBoolean();
            for (boolean virtual : List.of(false, true)) {
                Random own = new Random(random.nextLong());
                Thread.Builder kind =
                        virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
                threads.add(kind.name("soak " + workload.name())
                        .start(() -> repeat(workload, own, virtual == virtualIsLast)));
            }
        }
    }

    /** Has one thread of each workload that concerns these backends, or modules, begin now. */
    void wake(Set<String> subjects) {
        alarms.forEach((workload, alarm) -> {
            if (!Collections.disjoint(workload.subjects(), subjects) && alarm.availablePermits() == 0) {
                alarm.release();
            }
        });
    }

    private void repeat(Workload workload, Random random, boolean isLast) {
        while (rest(workload, random)) {
            use(workload, random, workload.excuses());
        }
        if (isLast) {
            // Whatever was done to the backend, it must work again now.
            use(workload, random, List.of());
        }
    }

    private boolean rest(Workload workload, Random random) {
        try {
            var _ = alarms.get(workload).tryAcquire(random.nextInt(workload.restMillis()) + 1, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return !calm;
    }

    private void use(Workload workload, Random random, List<Excuse> excuses) {
        if (referee.attempt(workload.name(), excuses, () -> workload.use().run(random))) {
            referee.count("checked uses of " + workload.name());
        }
    }

    /** Call this when the round's disturbances have ended. */
    void finish() throws InterruptedException {
        calm = true;
        alarms.values().forEach(alarm -> alarm.release(2));
        for (Thread thread : threads) {
            thread.join();
        }
        threads.clear();
        alarms.values().forEach(Semaphore::drainPermits);
    }
}
