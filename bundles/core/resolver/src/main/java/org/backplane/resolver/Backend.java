package org.backplane.resolver;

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
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Finding;
import org.backplane.runtime.GenerationHistory;
import org.jspecify.annotations.Nullable;

/**
 * All that is known under one backend name, across the bundles that come and go. It is guarded by the registry's lock.
 *
 * <p>Its state and findings are derived from these fields whenever they are asked for, and never stored.
 */
final class Backend {
    /** What the backend offered before it left, by name only, so that the old bundle can be collected. */
    private record Absence(Departure departure, List<String> contracts, int ranking) {}

    private final String name;
    private final Function<String, @Nullable Backend> others;
    private final GenerationHistory<Generation> history = new GenerationHistory<>();
    /** The first is in charge. Others with the same name stand by, as during a side-by-side upgrade. */
    private final List<Provider> providers = new ArrayList<>();

    private boolean disabled;
    private boolean reconfigured;
    private @Nullable Path chosenFile;
    private @Nullable Load load;
    /** The generations of its needs that the latest load was given, or null when a load is due. */
    private @Nullable List<Long> loadedOn;

    private List<Finding> failures = List.of();
    private List<BackendStatus.Attempt> tried = List.of();
    private @Nullable Generation serving;
    private @Nullable Publication publication;
    /** The threads that are taking it out of service. */
    private final List<Thread> leavingOn = new ArrayList<>();

    /** Whether it was enabled while leaving, so that a load follows. */
    private boolean comesBack;

    private @Nullable Absence absence;
    private BackendEvent reported;

    Backend(String name, Function<String, @Nullable Backend> others) {
        this.name = name;
        this.others = others;
        this.reported = new BackendEvent.Withdrawn(name);
    }

    String name() {
        return name;
    }

    GenerationHistory<Generation> history() {
        return history;
    }

    List<Provider> providers() {
        return providers;
    }

    Optional<Provider> provider() {
        return providers.stream().findFirst();
    }

    Optional<Generation> serving() {
        return Optional.ofNullable(serving);
    }

    Optional<Load> load() {
        return Optional.ofNullable(load);
    }

    Optional<Path> chosenFile() {
        return Optional.ofNullable(chosenFile);
    }

    boolean isDeclared() {
        return !providers.isEmpty();
    }

    boolean isDisabled() {
        return disabled;
    }

    boolean isLeaving() {
        return !leavingOn.isEmpty();
    }

    boolean isLeavingOnCurrentThread() {
        return leavingOn.contains(Thread.currentThread());
    }

    int ranking() {
        return provider().map(each -> each.declaration().ranking()).orElse(absence == null ? 0 : absence.ranking());
    }

    List<String> needs() {
        return provider().map(each -> each.declaration().needs()).orElse(List.of());
    }

    /** Returns whether it declares the contract, or did before its bundle left. */
    boolean offers(Class<?> contract) {
        return provider()
                        .filter(each -> each.declaration().contracts().contains(contract))
                        .isPresent()
                || (serving == null && absence != null && absence.contracts().contains(contract.getName()));
    }

    /** Returns the departure after which no successor has reached an outcome yet. */
    Optional<Departure> departure() {
        return Optional.ofNullable(absence).map(Absence::departure);
    }

    // What it needs

    /** Returns whether it needs the named backend, directly or not. */
    boolean dependsOn(String other) {
        Set<String> seen = new HashSet<>();
        for (Deque<String> queue = new ArrayDeque<>(needs()); !queue.isEmpty(); ) {
            String next = queue.pop();
            Backend need = others.apply(next);
            if (seen.add(next) && need != null) {
                queue.addAll(need.needs());
            }
        }
        return seen.contains(other);
    }

    /** Returns the serving generation of each need, or nothing while one of them has none. */
    Optional<List<Generation>> neededGenerations() {
        List<Generation> found = new ArrayList<>();
        for (String each : needs()) {
            Backend need = others.apply(each);
            if (need == null || need.serving == null || need.isLeaving()) {
                return Optional.empty();
            }
            found.add(need.serving);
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
        return missing;
    }

    // What it looks like

    State state() {
        if (disabled) {
            return State.DISABLED;
        }
        if (serving != null) {
            return State.AVAILABLE;
        }
        boolean due = isDeclared() && (!isLeaving() || comesBack) && (load != null || loadedOn == null);
        return due && missingNeeds().isEmpty() ? State.STARTING : State.UNAVAILABLE;
    }

    boolean isStarting() {
        return state() == State.STARTING;
    }

    List<Finding> findings() {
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
                        : missingNeeds().isEmpty() ? failures : missingNeeds();
            case AVAILABLE -> failures;
            case STARTING -> List.of();
        };
    }

    BackendStatus status(boolean selected) {
        return new BackendStatus(
                name,
                provider().map(Provider::contractNames).orElse(List.of()),
                state(),
                selected,
                serving().map(Generation::version),
                serving().flatMap(Generation::path),
                findings(),
                tried,
                serving().map(Generation::symbols).orElse(Collections.emptySortedMap()),
                history.statuses());
    }

    void reportChanges(Events events) {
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

    void setEnabled(boolean enabled) {
        if (enabled && disabled) {
            loadedOn = null;
        }
        disabled = !enabled;
        comesBack = enabled && isLeaving();
    }

    void forgetChosenFile() {
        chosenFile = null;
    }

    /** Makes a load due, since a setting that it reads has changed. */
    void reconfigured() {
        loadedOn = null;
        reconfigured = true;
    }

    /** Returns whether a change of settings still waits for the outcome of its load. */
    boolean isReconfigured() {
        return reconfigured;
    }

    /** Returns whether it has not been loaded on these generations of its needs, and may be now. */
    boolean wantsLoadOn(List<Generation> needed) {
        return !disabled && !isLeaving() && load == null && !idsOf(needed).equals(loadedOn);
    }

    private static List<Long> idsOf(List<Generation> generations) {
        return generations.stream().map(Generation::id).toList();
    }

    void loadStarted(Load started) {
        load = started;
        loadedOn = idsOf(started.needs());
    }

    void loadFailed(Load failed, Load.Outcome outcome) {
        load = null;
        reconfigured &= loadedOn == null;
        // While a generation serves, only a failure that nobody was told of is kept: after a change of a need or a
        // setting.
        if (serving == null ? failed.operatorFile().isEmpty() : !failed.byOperator()) {
            failures = outcome.findings();
            tried = outcome.tried();
            // A deployer that is still at work may put the earlier bundle back.
            absence = departure().filter(Departure::isSupervised).isPresent() ? absence : null;
        }
    }

    /** Puts a generation into service, and returns the publication that must be brought up to date. */
    Publication loadSucceeded(Load succeeded, Generation generation, Load.Outcome outcome, Registry registry) {
        load = null;
        reconfigured &= loadedOn == null;
        absence = null;
        failures = Stream.concat(generation.offer().warnings().stream(), outcome.refusal().stream())
                .toList();
        tried = outcome.tried();
        chosenFile = succeeded.operatorFile().orElse(chosenFile);
        serving = generation;
        history.add(generation, generation.path());
        if (publication == null) {
            publication = new Publication(registry, succeeded.provider(), generation);
        }
        publication.follow(generation);
        return publication;
    }

    Optional<Publication> publication() {
        return Optional.ofNullable(publication);
    }

    /** Starts a departure: no load starts or is accepted, while calls still go to the serving generation. */
    void beginLeaving() {
        leavingOn.add(Thread.currentThread());
        comesBack = false;
        load().ifPresent(Load::cancel);
        load = null;
        loadedOn = null;
    }

    /** Takes the serving generation away from new calls. */
    void stopServing(Departure departure) {
        provider().ifPresent(each -> absence = new Absence(departure, each.contractNames(), ranking()));
        serving = null;
        publication = null;
        failures = List.of();
        tried = List.of();
    }

    void finishLeaving() {
        leavingOn.remove(Thread.currentThread());
    }

    void uninstalled(long bundleId) {
        departure().ifPresent(departure -> departure.uninstalled(bundleId));
    }
}
