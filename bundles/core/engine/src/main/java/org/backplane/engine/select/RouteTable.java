package org.backplane.engine.select;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.backplane.api.Requirement;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.monitor.EventDispatcher;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Destination;
import org.jspecify.annotations.Nullable;

/** The routes from contracts to backends, and the order in which they choose. It is guarded by the registry's lock. */
public final class RouteTable {
    /** The forwarder of a contract's lasting service. */
    public record LastingService<T>(T forwarder, Runnable end) {}

    private final BackendRegistry registry;
    private final StartUpWindow startUp;
    private final Set<ContractRoute> routes = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Long> awaitingSuccessor = ConcurrentHashMap.newKeySet();
    private final List<String> preference;
    private @Nullable CallStatistics statistics;

    public RouteTable(BackendRegistry registry, StartUpWindow startUp, List<String> preference) {
        this.registry = registry;
        this.startUp = startUp;
        this.preference = new ArrayList<>(preference);
    }

    /** Returns a forwarder to the best backend that meets a requirement. It needs no lock. */
    public <T> T forwarder(Class<T> contract, Requirement requirement) {
        return new ContractRoute(registry, this, contract, requirement).forwarder(contract);
    }

    /** Returns forwarders that follow one backend through swaps and updates, and never fail over. It needs no lock. */
    public Function<Class<?>, Object> following(String backend) {
        return contract -> forwarder(contract, Requirement.any().backend(backend));
    }

    /** Makes the route of a lasting service. It takes the lock, as does its end. */
    public <T> LastingService<T> lasting(Class<T> contract) {
        ContractRoute route = new ContractRoute(registry, this, contract, Requirement.any());
        route.beginLasting();
        T forwarder = route.forwarder(contract);
        registry.update(() -> add(route));
        return new LastingService<>(forwarder, () -> registry.update(route::stopLasting));
    }

    void add(ContractRoute route) {
        routes.add(route);
    }

    /** Points every route at the best backend as things stand now. */
    public void refresh(EventDispatcher events) {
        routes.forEach(route -> route.refresh(events));
    }

    /** Returns whether a lasting service leads to the backend. */
    public boolean selects(Backend backend) {
        return routes.stream().anyMatch(route -> route.selects(backend));
    }

    public void prefer(Backend backend) {
        preference.remove(backend.name());
        preference.addFirst(backend.name());
        routes.forEach(route -> route.preferred(backend));
    }

    public void setPreference(List<String> names) {
        List<String> before = List.copyOf(preference);
        preference.clear();
        preference.addAll(names);
        routes.forEach(route -> route.preferenceChanged(before, names));
    }

    public void disabled(Backend backend) {
        routes.forEach(route -> route.disabled(backend));
    }

    /** Has calls recorded from the next refresh on, or with null no longer. */
    public void recordCalls(@Nullable CallStatistics recorder) {
        statistics = recorder;
    }

    Destination destination(BackendGeneration generation, Class<?> contract) {
        return generation.destination(contract, statistics).orElseThrow();
    }

    StartUpWindow startUp() {
        return startUp;
    }

    /** Waits for a change, for a call that can go on only when a bundle has started again. */
    void awaitSuccessor(long nanos) {
        awaitingSuccessor.add(Thread.currentThread().threadId());
        try {
            registry.awaitChange(nanos);
        } finally {
            awaitingSuccessor.remove(Thread.currentThread().threadId());
        }
    }

    /** Returns a live view of the ids of the threads that wait so. It needs no lock. */
    public Set<Long> awaitingSuccessor() {
        return Collections.unmodifiableSet(awaitingSuccessor);
    }

    /** Returns the order of choice. A backend with no version yet goes first, as it may turn out to be the newest. */
    Comparator<Backend> order() {
        Comparator<BackendGeneration> newestFirst =
                Comparator.comparing(BackendGeneration::version).reversed();
        return Comparator.<Backend>comparingInt(backend -> {
                    int place = preference.indexOf(backend.name());
                    return place < 0 ? Integer.MAX_VALUE : place;
                })
                .thenComparing(Comparator.comparingInt(Backend::ranking).reversed())
                .thenComparing(backend -> backend.serving().isPresent())
                .thenComparing((a, b) -> a.serving()
                        .flatMap(first -> b.serving().map(second -> newestFirst.compare(first, second)))
                        .orElse(0))
                .thenComparing(Backend::name);
    }
}
