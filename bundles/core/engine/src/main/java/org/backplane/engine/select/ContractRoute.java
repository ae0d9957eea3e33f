package org.backplane.engine.select;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Contract;
import org.backplane.api.Finding;
import org.backplane.api.Requirement;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.monitor.EventDispatcher;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.engine.state.Deactivation;
import org.backplane.runtime.Destination;
import org.backplane.runtime.GeneratedClass;
import org.backplane.runtime.Route;
import org.jspecify.annotations.Nullable;

/** Chooses the backend for one forwarder. Its fields are guarded by the registry's lock. */
final class ContractRoute extends Route {
    private final BackendRegistry registry;
    private final RouteTable table;
    private final Class<?> contract;
    private final Requirement requirement;
    private final boolean stateful;
    /** Set on the route of a lasting service alone. */
    private @Nullable JitHintUpdater hint;
    /** The backend that a stateful contract has been used on. */
    private @Nullable Backend pinned;

    /** The bundles that were started after its first use, in the same start-up. It moves up to their backends. */
    private Set<Long> latecomers = new HashSet<>();

    private Optional<String> selected = Optional.empty();
    /** The last backend that calls could go to. One that was only first while a better one started does not count. */
    private @Nullable String lastServed;

    ContractRoute(BackendRegistry registry, RouteTable table, Class<?> contract, Requirement requirement) {
        Contract annotation = contract.getAnnotation(Contract.class);
        if (annotation == null) {
            throw new IllegalArgumentException(contract.getName() + " is not a contract: mark it with @Contract");
        }
        this.registry = registry;
        this.table = table;
        this.contract = contract;
        this.requirement = requireNonNull(requirement, "requirement");
        this.stateful = annotation.stateful();
    }

    void beginLasting() {
        hint = new JitHintUpdater(contract);
    }

    <T> T forwarder(Class<T> type) {
        return GeneratedClass.FORWARDER.create(type, this);
    }

    void stopLasting() {
        requireNonNull(hint).follow(Destination.NONE);
        hint = null;
    }

    @Override
    public Destination await() {
        return registry.read(() -> {
            table.add(this);
            while (true) {
                List<Backend> candidates = candidates();
                Optional<Backend> best = candidates.stream().filter(this::fits).findFirst();
                long patience = patience(candidates, best);
                if (patience == 0 && best.isPresent()) {
                    return use(best.get());
                }
                // A callback inside a draining generation must not wait for the drain, which waits for that callback.
                Optional<Destination> enclosing = enclosingCall(candidates);
                if (enclosing.isPresent()) {
                    return enclosing.get();
                }
                if (patience == 0) {
                    throw stub(candidates);
                }
                if (ahead(candidates, best).allMatch(Backend::isDeclared)) {
                    registry.awaitChange(patience);
                } else {
                    table.awaitSuccessor(patience);
                }
            }
        });
    }

    /** Points the forwarder at the best backend, or makes its next call come to {@link #await} to wait or fail. */
    void refresh(EventDispatcher events) {
        followLatecomers();
        List<Backend> candidates = candidates();
        Optional<Backend> best = candidates.stream().filter(this::fits).findFirst();
        boolean settled = ahead(candidates, best).noneMatch(this::mayComeFirst);
        Destination next = best.filter(_ -> settled && (!stateful || pinned != null))
                .map(this::destinationOf)
                .orElse(Destination.NONE);
        point(next);
        Optional<String> name = best.map(Backend::name);
        if (hint != null && !name.equals(selected)) {
            events.post(new BackendEvent.SelectionChanged(contract.getName(), name));
        }
        selected = name;
        if (hint != null && settled && name.isPresent() && !registry.isShuttingDown()) {
            if (lastServed != null && !lastServed.equals(name.get())) {
                events.failedOver(contract.getName(), lastServed, name.get());
            }
            lastServed = name.get();
        }
    }

    private void followLatecomers() {
        if (latecomers.isEmpty()) {
            return;
        }
        registry.declared()
                .filter(this::isBetterLatecomer)
                .filter(this::fits)
                .min(table.order())
                .ifPresent(best -> pinned = best);
        if (!table.startUp().isGoingOn()
                && registry.declared().filter(this::isLatecomer).noneMatch(Backend::isStarting)) {
            registry.declared().forEach(backend -> latecomers.remove(bundleIdOf(backend)));
        }
    }

    private boolean isLatecomer(Backend backend) {
        return backend.isDeclared() && latecomers.contains(bundleIdOf(backend));
    }

    private boolean isBetterLatecomer(Backend backend) {
        return pinned != null
                && isLatecomer(backend)
                && isAskedFor(backend)
                && table.order().compare(backend, pinned) < 0;
    }

    private static long bundleIdOf(Backend backend) {
        return backend.provider().orElseThrow().bundle().id();
    }

    /** Returns whether the next call decides among backends for good. */
    private boolean isAboutToSettle() {
        return stateful && pinned == null && requirement.backend().isEmpty();
    }

    boolean selects(Backend backend) {
        return hint != null && selected.equals(Optional.of(backend.name()));
    }

    void preferred(Backend backend) {
        if (pinned != null && isAskedFor(backend) && fits(backend)) {
            pinned = backend;
        }
    }

    /**
     * Moves a stateful contract to the first backend in the new order, if the edit speaks of either of the two. A backend
     * that is only starting or being updated keeps its place, or a lesser one that is named after it would get the contract
     * for good.
     */
    void preferenceChanged(List<String> before, List<String> now) {
        Backend current = pinned;
        if (current != null) {
            pinned = registry.all()
                    .filter(backend ->
                            backend.equals(current) ? !backend.isDisabled() : isAskedFor(backend) && fits(backend))
                    .min(table.order())
                    .filter(first -> now.contains(first.name()) || before.contains(current.name()))
                    .orElse(current);
            // A better one that is still on its way takes over as it arrives.
            registry.declared()
                    .filter(backend -> now.contains(backend.name()) && backend.isStarting())
                    .forEach(backend -> latecomers.add(bundleIdOf(backend)));
        }
    }

    void disabled(Backend backend) {
        if (backend.equals(pinned)) {
            pinned = null;
        }
    }

    private List<Backend> candidates() {
        return registry.all()
                .filter(backend ->
                        pinned == null ? isAskedFor(backend) : backend.equals(pinned) || isBetterLatecomer(backend))
                .sorted(table.order())
                .toList();
    }

    private boolean isAskedFor(Backend backend) {
        return backend.offers(contract)
                && requirement.backend().orElse(backend.name()).equals(backend.name());
    }

    private boolean fits(Backend backend) {
        return backend.serving().filter(this::fits).isPresent();
    }

    private boolean fits(BackendGeneration generation) {
        return generation.provides(contract)
                && requirement.unmetBy(generation.properties()).isEmpty();
    }

    private static Stream<Backend> ahead(List<Backend> candidates, Optional<Backend> best) {
        return candidates.stream().limit(best.map(candidates::indexOf).orElse(candidates.size()));
    }

    private boolean mayComeFirst(Backend backend) {
        return backend.isStarting()
                || (stateful
                        && backend.deactivation()
                                .filter(Deactivation::expectsSuccessor)
                                .isPresent());
    }

    /** Returns how long the current thread should wait for a backend that would be better than the best so far. */
    private long patience(List<Backend> candidates, Optional<Backend> best) {
        if (registry.isShuttingDown()) {
            return 0;
        }
        boolean awaitsSuccessor = stateful || best.isEmpty();
        return ahead(candidates, best)
                .filter(backend -> !backend.isDisabled() && !backend.waitsForCurrentThread())
                .mapToLong(backend -> {
                    if (backend.isStarting()) {
                        return Long.MAX_VALUE;
                    }
                    return awaitsSuccessor
                            ? backend.deactivation()
                                    .map(Deactivation::nanosToWait)
                                    .orElse(0L)
                            : 0;
                })
                .reduce(isAboutToSettle() ? table.startUp().nanosToWait() : 0, Math::max);
    }

    private Destination use(Backend backend) {
        Destination destination = destinationOf(backend);
        if (isAboutToSettle()) {
            latecomers = table.startUp().watchLatecomers();
        }
        if (stateful) {
            pinned = backend;
            selected = Optional.of(backend.name());
        }
        if (stateful || ahead(candidates(), Optional.of(backend)).noneMatch(Backend::isStarting)) {
            point(destination);
        }
        return destination;
    }

    private Destination destinationOf(Backend backend) {
        return table.destination(backend.serving().orElseThrow(), contract);
    }

    private void point(Destination next) {
        if (hint != null) {
            hint.follow(next);
        }
        direct(next);
    }

    private Optional<Destination> enclosingCall(List<Backend> candidates) {
        return candidates.stream()
                .flatMap(backend -> backend.history().live().stream())
                .filter(generation -> generation.holdsCurrentThread() && fits(generation))
                .findFirst()
                .map(generation -> table.destination(generation, contract));
    }

    private BackendUnavailableException stub(List<Backend> candidates) {
        List<Finding> findings = new ArrayList<>();
        for (Backend backend : candidates) {
            findings.addAll(backend.findings());
            backend.serving().ifPresent(generation -> findings.addAll(requirement.unmetBy(generation.properties())));
        }
        if (registry.isShuttingDown()) {
            findings.clear();
            findings.add(new Finding(
                    Finding.Code.BACKEND_MISSING, "the resolver has stopped", "start it, and get the service again"));
        } else if (findings.isEmpty()) {
            String which =
                    requirement.backend().map(name -> "no backend " + name).orElse("no backend");
            findings.add(new Finding(
                    Finding.Code.BACKEND_MISSING,
                    which + " provides " + contract.getName() + " now",
                    "install and start a bundle that does"));
        } else if (pinned != null) {
            findings.add(new Finding(
                    Finding.Code.BACKEND_MISSING,
                    contract.getSimpleName() + " is stateful and was used on " + pinned.name() + ", so it stays there",
                    "to move it, run backend:prefer with another backend"));
        }
        String subject = candidates.size() == 1 ? candidates.getFirst().name() : contract.getSimpleName();
        return new BackendUnavailableException(subject + " is unavailable", findings);
    }

    @Override
    public String toString() {
        return contract.getSimpleName() + " from " + requirement;
    }
}
