package org.backplane.engine.generation;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.backplane.api.GenerationStatus;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Gate;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.Threads;

/** Ends the generations of backends that leave service with no successor. Unlike a swap, this closes their live objects. */
public final class Retirement {
    /** Past the drain, closing the live objects still gets this long, so that later use reliably fails. */
    private static final Duration LEAST_TIME_TO_CLOSE = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(20);

    private final String reason;
    private final Duration drain;
    private final boolean waits;
    private final Set<Long> stalled;

    /** Completes when the live objects of the backends so far are closed. A later backend's may be used by those. */
    private Future<?> closed = CompletableFuture.completedFuture(true);

    /**
     * Prepares to retire a backend and its dependents.
     *
     * @param reason what later use of a live object is told
     * @param waits false if the current thread is itself inside one of the generations
     * @param stalled threads that wait for another backend's successor. Their calls are left to finish later, since it
     *     may be this thread that has to start that bundle, as in a refresh. The live objects are closed after them.
     */
    public Retirement(String reason, Duration drain, boolean waits, Set<Long> stalled) {
        this.reason = reason;
        this.drain = drain;
        this.waits = waits;
        this.stalled = stalled;
    }

    /** Drains one backend's generations side by side, and returns when they have ended or time is up. Dependents go first. */
    public void retire(List<BackendGeneration> generations) {
        generations.forEach(each -> each.traceDrain().closeGate());
        generations.forEach(BackendGeneration::endLeases);
        // A generation that is resident has had its time when the backend left before.
        List<GenerationLifecycle> awaited = generations.stream()
                .map(BackendGeneration::lifecycle)
                .filter(each -> waits && each.state() != GenerationStatus.State.RESIDENT)
                .toList();
        Deadline deadline = Deadline.after(drain);
        awaited.forEach(each -> await(each, each.callsEnded(), () -> false, deadline));
        List<Future<?>> first = Stream.concat(
                        Stream.of(closed), awaited.stream().map(GenerationLifecycle::callsEnded))
                .toList();
        boolean putOff = !deadline.hasPassed() && !first.stream().allMatch(Future::isDone);
        // On another thread, since closing an object may block in native code.
        closed = CompletableFuture.runAsync(
                () -> {
                    first.forEach(deadline::await);
                    generations.forEach(each -> each.lifecycle().root().retire(reason));
                },
                task -> Threads.start("close live objects", task));
        if (putOff) {
            return;
        }
        Deadline.after(LEAST_TIME_TO_CLOSE).await(closed);
        closed = CompletableFuture.completedFuture(true);
        for (GenerationLifecycle each : awaited) {
            // What another backend's object keeps, as a graph does a plan, ends only with that object.
            if (!await(each, each.ended(), each.root()::isOnlyKept, deadline)) {
                each.markOverdue();
            }
        }
    }

    /** Waits for an event of a generation, unless that is futile. Returns false if time is up. */
    private boolean await(GenerationLifecycle generation, Future<?> event, BooleanSupplier futile, Deadline deadline) {
        while (!Deadline.after(POLL).await(event)
                && !futile.getAsBoolean()
                && !hasOnlyStalledCalls(generation.gate())) {
            if (deadline.hasPassed()) {
                return false;
            }
        }
        return true;
    }

    private boolean hasOnlyStalledCalls(Gate gate) {
        if (stalled.isEmpty()) {
            return false;
        }
        Set<Long> inside = new HashSet<>(gate.threadsInside());
        inside.addAll(gate.threadsInObjects());
        return !inside.isEmpty() && stalled.containsAll(inside);
    }
}
