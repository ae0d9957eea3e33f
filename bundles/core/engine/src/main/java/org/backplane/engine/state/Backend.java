package org.backplane.engine.state;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Finding;
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.BackendRegistration;
import org.backplane.engine.generation.Failures;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.monitor.EventDispatcher;
import org.backplane.runtime.GenerationHistory;
import org.jspecify.annotations.Nullable;

/**
 * All that is known under one backend name, across the bundles that come and go: who declares it, its {@link BackendState},
 * and its generations. It is guarded by the registry's lock.
 */
public final class Backend {
    /** What the backend offered before it left, by name only, so that the old bundle can be collected. */
    private record Absence(Deactivation deactivation, List<String> contracts, int ranking) {}

    private final String name;
    private final Function<String, @Nullable Backend> others;
    private final Predicate<String> isolated;
    private final GenerationHistory<BackendGeneration> history = new GenerationHistory<>();
    /** The first is in charge. Others with the same name stand by, as during a side-by-side upgrade. */
    private final List<Provider> providers = new ArrayList<>();

    private BackendState state = BackendState.initial();

    /** The file of the latest swap, which later loads keep to. */
    private @Nullable Path chosenFile;

    /** Set from the backend's leaving until a successor has reached an outcome. */
    private @Nullable Absence absence;

    private BackendEvent reported;

    Backend(String name, Function<String, @Nullable Backend> others, Predicate<String> isolated) {
        this.isolated = isolated;
        this.name = name;
        this.others = others;
        this.reported = new BackendEvent.Withdrawn(name);
    }

    public String name() {
        return name;
    }

    public GenerationHistory<BackendGeneration> history() {
        return history;
    }

    public List<Provider> providers() {
        return providers;
    }

    public Optional<Provider> provider() {
        return providers.stream().findFirst();
    }

    public Optional<BackendGeneration> serving() {
        return state.currentService().map(BackendState.Service::generation);
    }

    public Optional<LoadRequest> load() {
        return state.runningLoad();
    }

    public Optional<Path> chosenFile() {
        return Optional.ofNullable(chosenFile);
    }

    public boolean isDeclared() {
        return !providers.isEmpty();
    }

    public boolean isDisabled() {
        return state.isDisabled();
    }

    public boolean isLeaving() {
        return state instanceof BackendState.Leaving;
    }

    /**
     * Returns whether the current thread must not wait for this backend: it is taking the backend out of service, or runs a
     * load that the backend waits for, or a cancelled load that a deactivation waits for.
     */
    public boolean waitsForCurrentThread() {
        return (state instanceof BackendState.Leaving leaving
                        && leaving.threads().contains(Thread.currentThread()))
                || LoadRequest.ofCurrentThread()
                        .filter(load -> load.done().isDone()
                                || name.equals(load.provider().name())
                                || dependsOn(load.provider().name()))
                        .isPresent();
    }

    public int ranking() {
        return provider().map(each -> each.declaration().ranking()).orElse(absence == null ? 0 : absence.ranking());
    }

    public List<String> needs() {
        return provider().map(each -> each.declaration().needs()).orElse(List.of());
    }

    /** Returns whether it declares the contract, or did before its bundle left. */
    public boolean offers(Class<?> contract) {
        return provider()
                        .filter(each -> each.declaration().contracts().contains(contract))
                        .isPresent()
                || (serving().isEmpty()
                        && absence != null
                        && absence.contracts().contains(contract.getName()));
    }

    /** Returns the deactivation after which no successor has reached an outcome yet. */
    public Optional<Deactivation> deactivation() {
        return Optional.ofNullable(absence).map(Absence::deactivation);
    }

    // What it needs

    /** Returns whether it needs the named backend, directly or not. */
    boolean dependsOn(String other) {
        Set<String> seen = new HashSet<>();
        for (Deque<String> queue = new ArrayDeque<>(needsAndHost()); !queue.isEmpty(); ) {
            String next = queue.pop();
            Backend need = others.apply(next);
            if (seen.add(next) && need != null) {
                queue.addAll(need.needsAndHost());
            }
        }
        return seen.contains(other);
    }

    private Optional<Backend> companion() {
        return provider().flatMap(each -> each.declaration().companion()).map(others);
    }

    /** Returns its companion, while that serves from a worker which this backend is to share. */
    private Optional<Backend> host() {
        return companion()
                .filter(each ->
                        each.serving().flatMap(BackendGeneration::worker).isPresent());
    }

    private List<String> needsAndHost() {
        return Stream.concat(needs().stream(), host().map(Backend::name).stream())
                .toList();
    }

    /** Returns whether it is still open which worker its companion will be in. */
    private boolean awaitsCompanion() {
        return companion()
                .filter(each -> host().isPresent() || isolated.test(each.name))
                .filter(each -> each.load().isPresent() || each.isStarting() || each.isLeaving())
                .isPresent();
    }

    /** Returns the serving generation of each need and of its host, or nothing while one of them has none. */
    public Optional<List<BackendGeneration>> neededGenerations() {
        if (awaitsCompanion()) {
            return Optional.empty();
        }
        List<BackendGeneration> found = new ArrayList<>();
        for (String each : needsAndHost()) {
            Backend need = others.apply(each);
            if (need == null || need.serving().isEmpty() || need.isLeaving()) {
                return Optional.empty();
            }
            found.add(need.serving().get());
        }
        return Optional.of(found);
    }

    private List<Finding> missingNeeds() {
        if (dependsOn(name)) {
            return List.of(new Finding(
                    Finding.Code.BACKEND_MISSING,
                    name + " needs itself, through " + String.join(" and ", needs()),
                    "remove one of these needs from its backend's declaration"));
        }
        List<Finding> missing = new ArrayList<>();
        for (String each : needs()) {
            Backend need = others.apply(each);
            if (need == null || !need.isDeclared()) {
                missing.add(new Finding(
                        Finding.Code.BACKEND_MISSING,
                        name + " needs the backend " + each + ", which no started bundle declares",
                        "install and start the bundle of " + each));
            } else if (need.state() == State.UNAVAILABLE || need.state() == State.DISABLED) {
                missing.add(new Finding(
                        Finding.Code.BACKEND_MISSING,
                        name + " needs the backend " + each + ", which is "
                                + need.state().name().toLowerCase(Locale.ROOT),
                        "see backend:info " + each));
            }
        }
        // Installing what it needs would not help a backend that has no library for this system.
        boolean foreign = provider()
                .flatMap(each -> each.declaration().library())
                .filter(library -> library.names().isEmpty())
                .isPresent();
        return foreign && !missing.isEmpty() ? List.of(Failures.notForThisSystem(name)) : missing;
    }

    // What it looks like

    /** Returns the state as users see it. */
    State state() {
        if (isDisabled()) {
            return State.DISABLED;
        }
        if (serving().isPresent()) {
            return State.AVAILABLE;
        }
        boolean loadComes = state instanceof BackendState.Leaving leaving
                ? leaving.afterwards() == BackendState.Afterwards.ENABLED
                : !(state instanceof BackendState.Failed);
        return loadComes && isDeclared() && missingNeeds().isEmpty() ? State.STARTING : State.UNAVAILABLE;
    }

    public boolean isStarting() {
        return state() == State.STARTING;
    }

    public List<Finding> findings() {
        if (!isDeclared()) {
            return List.of(new Finding(
                    Finding.Code.BACKEND_MISSING,
                    "the bundle of " + name + " has stopped",
                    "start it, or install it again"));
        }
        return switch (state()) {
            case DISABLED ->
                List.of(new Finding(Finding.Code.BACKEND_MISSING, name + " is disabled", "backend:enable " + name));
            case UNAVAILABLE ->
                isLeaving()
                        ? List.of(new Finding(
                                Finding.Code.BACKEND_MISSING,
                                name + " is being taken out of service",
                                "try again in a moment"))
                        : missingNeeds().isEmpty() ? state.latestReport().findings() : missingNeeds();
            case AVAILABLE ->
                Stream.concat(state.latestReport().findings().stream(), workerFindings())
                        .toList();
            case STARTING -> List.of();
        };
    }

    private Stream<Finding> workerFindings() {
        return serving().flatMap(BackendGeneration::worker).stream().flatMap(worker -> worker.findings().stream());
    }

    public BackendStatus status(boolean selected) {
        return new BackendStatus(
                name,
                provider().map(Provider::contractNames).orElse(List.of()),
                state(),
                selected,
                serving().map(BackendGeneration::version),
                serving().flatMap(BackendGeneration::path),
                findings(),
                state.latestReport().tried(),
                serving().map(BackendGeneration::symbols).orElse(Collections.emptySortedMap()),
                history.statuses());
    }

    public void reportChanges(EventDispatcher events) {
        history.update().forEach(status -> events.post(new BackendEvent.GenerationChanged(name, status)));
        BackendEvent now = isDeclared()
                ? new BackendEvent.StateChanged(name, state(), findings())
                : new BackendEvent.Withdrawn(name);
        if (!now.equals(reported)) {
            reported = now;
            events.post(now);
        }
    }

    // What happens to it

    public void setEnabled(boolean enabled) {
        state = enabled ? state.enable() : state.disable();
    }

    public void forgetChosenFile() {
        chosenFile = null;
    }

    public void reconfigure() {
        state = state.reconfigure();
    }

    public Optional<LoadRequest.Cause> dueLoad(List<BackendGeneration> needed) {
        return state.dueLoad(needed);
    }

    public void startLoad(LoadRequest load) {
        state = state.startLoad(load);
    }

    public void continueLoad(LoadRequest load) {
        state = state.continueLoad(load);
    }

    public void failLoad(LoadRequest.Outcome outcome) {
        boolean operatorsFile = load().orElseThrow().operatorFile().isPresent();
        state = state.failLoad(new BackendState.Report(outcome.findings(), outcome.tried()));
        // A deployer that is still at work may put the earlier bundle back.
        if (!operatorsFile && deactivation().filter(Deactivation::isSupervised).isEmpty()) {
            absence = null;
        }
    }

    /** Puts the running load's generation into service. */
    public void serve(BackendGeneration generation, LoadRequest.Outcome outcome) {
        LoadRequest load = load().orElseThrow();
        BackendRegistration registration =
                registration().orElseGet(() -> new BackendRegistration(load.provider(), generation, load.self()));
        registration.follow(generation);
        List<Finding> findings = Stream.concat(generation.info().warnings().stream(), outcome.refusal().stream())
                .toList();
        state = state.serve(
                new BackendState.Service(generation, registration, new BackendState.Report(findings, outcome.tried())));
        history.add(generation, generation.path());
        chosenFile = load.operatorFile().orElse(chosenFile);
        absence = null;
    }

    public Optional<BackendRegistration> registration() {
        return state.currentService().map(BackendState.Service::registration);
    }

    public void beginLeaving() {
        load().ifPresent(LoadRequest::cancel);
        state = state.beginLeaving(Thread.currentThread());
    }

    /** Takes the serving generation away from new calls. */
    public void stopServing(Deactivation deactivation) {
        provider().ifPresent(each -> absence = new Absence(deactivation, each.contractNames(), ranking()));
        state = state.stopServing();
    }

    public void finishLeaving() {
        state = state.finishLeaving(Thread.currentThread());
    }

    public void uninstalled(long bundleId) {
        deactivation().ifPresent(deactivation -> deactivation.uninstalled(bundleId));
    }
}
