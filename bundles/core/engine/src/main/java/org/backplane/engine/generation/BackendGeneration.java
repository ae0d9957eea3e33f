package org.backplane.engine.generation;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.backplane.api.GenerationStatus.State;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.container.CallerLookup;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.Provider;
import org.backplane.engine.monitor.Trace;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Swap;
import org.jspecify.annotations.Nullable;

/** One load of a backend, from the moment that it has passed its check. It is thread-safe. */
public final class BackendGeneration implements Swap.Generation {

    private final long id;
    private final GenerationInfo info;
    private final Map<String, Object> properties;
    private final GenerationResources resources;
    private final Set<Object> leases = ConcurrentHashMap.newKeySet();
    private final Gate gate;
    private final List<GenerationOrigin> origins;
    private final CallerLookup callers;
    private final Map<Class<?>, Destination> destinations = new HashMap<>();
    private final RecordedCalls recorded;
    private final AtomicBoolean traced = new AtomicBoolean();

    public BackendGeneration(
            long id,
            Provider provider,
            GenerationInfo info,
            Map<Class<?>, Object> implementations,
            GenerationResources resources,
            List<GenerationOrigin> origins) {
        this.id = id;
        this.info = info;
        this.properties = provider.bundle().serviceProperties(provider.declaration(), info);
        this.resources = resources;
        this.gate = resources.gate();
        this.origins = origins;
        this.recorded = new RecordedCalls(info.name());
        this.callers = provider.bundle().callers();
        implementations.forEach((contract, object) -> destinations.put(contract, new Destination(gate, object)));
        resources.root().noteMakers(callers::ofCurrentThread);
    }

    public long id() {
        return id;
    }

    public List<GenerationOrigin> origins() {
        return origins;
    }

    public GenerationInfo info() {
        return info;
    }

    public LibraryVersion version() {
        return info.version();
    }

    public Optional<Path> path() {
        return info.path();
    }

    public SortedMap<String, Boolean> symbols() {
        return info.symbols();
    }

    public Map<String, Object> properties() {
        return properties;
    }

    public boolean provides(Class<?> contract) {
        return destinations.containsKey(contract);
    }

    /** Returns where a contract's calls go. Only while there are statistics does anything stand in front of the implementation. */
    public Optional<Destination> destination(Class<?> contract, @Nullable CallStatistics statistics) {
        return Optional.ofNullable(destinations.get(contract))
                .map(plain -> statistics == null ? plain : recorded.destination(contract, plain, statistics));
    }

    public Optional<GenerationWorker> worker() {
        return resources.worker();
    }

    public boolean holdsCurrentThread() {
        return gate.holdsCurrentThread();
    }

    public Set<Long> threadsInside() {
        return gate.threadsInside();
    }

    public List<Handle.Child> liveObjects() {
        return resources.root().children();
    }

    public CallerLookup callers() {
        return callers;
    }

    /** Returns whether it keeps the other alive. Two loads of one file have equal origins, so identity counts. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isBuiltOn(BackendGeneration other) {
        return other != this && origins.stream().anyMatch(origin -> origin == other.origins.getLast());
    }

    public State state() {
        return lifecycle().state();
    }

    @Override
    public GenerationLifecycle lifecycle() {
        return resources.lifecycle();
    }

    public void retain() {
        resources.root().enter();
    }

    public void release() {
        resources.root().exit();
    }

    /** Does as {@link #retain}, until the result is run or the backend leaves service, which waits for no lease. */
    public Runnable lease() {
        Object lease = new Object();
        retain();
        leases.add(lease);
        return () -> endLease(lease);
    }

    void endLeases() {
        leases.forEach(this::endLease);
    }

    private void endLease(Object lease) {
        if (leases.remove(lease)) {
            release();
        }
    }

    /** Ends a generation that never served. */
    public void discard() {
        resources.discard(info.name() + " was stopped while it was loading");
    }

    /** Begins the Flight Recorder event of the drain, unless that has begun. */
    public GenerationLifecycle traceDrain() {
        if (!traced.getAndSet(true)) {
            Trace.Span span = Trace.drain(info.name(), id);
            var _ = lifecycle().ended().thenAccept(end -> span.end(end.name().toLowerCase(Locale.ROOT)));
        }
        return lifecycle();
    }
}
