package org.backplane.resolver;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.backplane.api.GenerationStatus.State;
import org.backplane.api.LibraryVersion;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Swap;
import org.backplane.runtime.Threads;

/**
 * One load of a backend, from the moment that it has passed its check. It is thread-safe.
 *
 * */
final class Generation implements Swap.Generation {
    /** Past the drain, closing the live objects still gets this long, so that later use reliably fails. */
    private static final Duration LEAST_TIME_TO_CLOSE = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(20);

    private final long id;
    private final Offer offer;
    private final Resources resources;
    private final Gate gate;
    private final List<Origin> origins;
    private final Callers callers;
    private final Map<Class<?>, Destination> destinations = new HashMap<>();
    private final AtomicBoolean traced = new AtomicBoolean();

    Generation(long id, Offer offer, Map<Class<?>, Object> implementations, Resources resources, List<Origin> origins) {
        this.id = id;
        this.gate = resources.gate();
        this.origins = origins;
        this.offer = offer;
        this.resources = resources;
        implementations.forEach((contract, object) -> destinations.put(contract, new Destination(gate, object)));
        this.callers = new Callers(origins.getLast().bundle());
        resources.root().noteMakers(callers::ofCurrentThread);
    }

    long id() {
        return id;
    }

    List<Origin> origins() {
        return origins;
    }

    Offer offer() {
        return offer;
    }

    LibraryVersion version() {
        return offer.version();
    }

    Optional<Path> path() {
        return offer.path();
    }

    SortedMap<String, Boolean> symbols() {
        return offer.symbols();
    }

    Map<String, Object> properties() {
        return offer.properties();
    }

    Optional<Destination> destination(Class<?> contract) {
        return Optional.ofNullable(destinations.get(contract));
    }

    boolean holdsCurrentThread() {
        return gate.holdsCurrentThread();
    }

    Set<Long> threadsInside() {
        return gate.threadsInside();
    }

    List<Handle.Child> liveObjects() {
        return resources.root().children();
    }

    Callers callers() {
        return callers;
    }

    /** Returns whether it keeps the other alive. Two loads of one file have equal origins, so identity counts. */
    @SuppressWarnings("ReferenceEquality")
    boolean isBuiltOn(Generation other) {
        return other != this && origins.stream().anyMatch(origin -> origin == other.origins.getLast());
    }

    State state() {
        return lifecycle().state();
    }

    @Override
    public GenerationLifecycle lifecycle() {
        return resources.lifecycle();
    }

    void retain() {
        resources.root().enter();
    }

    void release() {
        resources.root().exit();
    }

    /** Ends a generation that never served. */
    void discard() {
        resources.discard(offer.name() + " was stopped while it was loading");
    }

    /**
     * Drains generations side by side, closes their live objects, and returns when they have ended or time is up.
     *
     * @param stalled threads that wait for another backend's successor. Their calls are left to finish later, since it
     *     may be this thread that has to start that bundle, as in a refresh. The live objects are closed after them.
     * @param dependents what this returned for the backend before, whose objects must be closed first
     * @return when objects that were put off in this way are closed
     */
    static Future<?> retire(
            List<Generation> generations,
            String reason,
            Duration drain,
            boolean wait,
            Set<Long> stalled,
            Future<?> dependents) {
        generations.forEach(each -> each.traceDrain().closeGate());
        // One that is resident has had its time at an earlier departure.
        List<Generation> awaited = generations.stream()
                .filter(each -> wait && each.state() != State.RESIDENT)
                .toList();
        Deadline deadline = Deadline.after(drain);
        awaited.forEach(each -> each.awaitCalls(deadline, stalled));
        List<Future<?>> first = Stream.concat(
                        Stream.of(dependents),
                        awaited.stream().map(each -> each.lifecycle().callsEnded()))
                .toList();
        boolean putOff = !deadline.hasPassed() && !first.stream().allMatch(Future::isDone);
        // On another thread, since closing an object may block in native code.
        CompletableFuture<?> closed = CompletableFuture.runAsync(
                () -> {
                    first.forEach(deadline::await);
                    generations.forEach(each -> each.resources.root().retire(reason));
                },
                task -> Threads.start("close live objects", task));
        if (putOff) {
            return closed;
        }
        Deadline.after(LEAST_TIME_TO_CLOSE).await(closed);
        for (Generation each : awaited) {
            if (!each.awaitEndUnlessKept(deadline, stalled)) {
                each.lifecycle().markOverdue();
            }
        }
        return CompletableFuture.completedFuture(true);
    }

    private void awaitCalls(Deadline deadline, Set<Long> stalled) {
        while (!Deadline.after(POLL).await(lifecycle().callsEnded()) && !hasOnlyCallsOf(stalled)) {
            if (deadline.hasPassed()) {
                return;
            }
        }
    }

    private boolean hasOnlyCallsOf(Set<Long> threads) {
        if (threads.isEmpty()) {
            return false;
        }
        Set<Long> inside = new HashSet<>(gate.threadsInside());
        inside.addAll(gate.threadsInObjects());
        return !inside.isEmpty() && threads.containsAll(inside);
    }

    /** Returns false if time is up. What another backend's object keeps, as a graph does a plan, ends with that. */
    private boolean awaitEndUnlessKept(Deadline deadline, Set<Long> stalled) {
        while (!Deadline.after(POLL).await(lifecycle().ended())
                && !resources.root().isOnlyKept()
                && !hasOnlyCallsOf(stalled)) {
            if (deadline.hasPassed()) {
                return false;
            }
        }
        return true;
    }

    /** Begins the Flight Recorder event of the drain, unless that has begun. */
    GenerationLifecycle traceDrain() {
        if (!traced.getAndSet(true)) {
            Trace.Span span = Trace.drain(offer.name(), id);
            var _ = lifecycle().ended().thenAccept(end -> span.end(end.name().toLowerCase(Locale.ROOT)));
        }
        return lifecycle();
    }
}
