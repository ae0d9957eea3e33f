package org.backplane.resolver;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.runtime.Threads;

/** Moves backends through their lives: starts loads, puts generations into service, and takes backends out of it. */
final class Lifecycle {

    private static final Duration LAST_LOADS = Duration.ofSeconds(3);

    private final Registry registry;
    private final Settings settings;
    private final KnownSettings knownSettings;
    private final GenerationLoader loader;
    /** For each load whose thread still runs, cancelled or not, that thread's end. */
    private final Map<Object, CompletableFuture<Boolean>> loading = new ConcurrentHashMap<>();

    Lifecycle(Registry registry, Settings settings, KnownSettings knownSettings, GenerationLoader loader) {
        this.knownSettings = knownSettings;
        this.registry = registry;
        this.settings = settings;
        this.loader = loader;
        registry.onUpdate(this::startDueLoads);
    }

    // Arriving

    void declare(Provider provider) {
        knownSettings.declared(provider.declaration());
        Provider first = registry.updateAndGet(() -> {
            Backend backend = registry.backend(provider.name());
            if (!backend.isDeclared()) {
                backend.setEnabled(settings.isEnabled(provider.name()));
            }
            backend.providers().add(provider);
            return backend.providers().getFirst();
        });
        if (!first.equals(provider)) {
            Log.get()
                    .log(
                            Level.WARNING,
                            "{0} stands by: {1} already declares the backend {2}",
                            provider,
                            first,
                            first.name());
        }
    }

    /** Loads a backend for an operator, and throws if that fails. */
    void loadNow(Backend backend, Optional<Path> file) {
        Load load = registry.updateAndGet(() -> {
            registry.awaitUntil(() -> backend.load().isEmpty() && !backend.isLeaving() && !backend.isStarting());
            Optional<List<Generation>> needs = backend.neededGenerations();
            if (registry.isShuttingDown()) {
                throw new BackplaneException("the resolver is stopping");
            }
            if (!backend.isDeclared() || backend.isDisabled() || needs.isEmpty()) {
                throw new BackendUnavailableException("cannot load " + backend.name(), backend.findings());
            }
            if (file.isPresent()
                    && backend.provider().orElseThrow().declaration().library().isEmpty()) {
                throw new IllegalArgumentException(
                        backend.name() + " is written in Java and has no library to swap: update its bundle instead");
            }
            return start(backend, needs.get(), true, file);
        });
        List<Finding> findings = Threads.await(load.done());
        if (!findings.isEmpty()) {
            String kept = registry.read(backend::serving).isPresent() ? " keeps its library" : " is unavailable";
            throw new BackendUnavailableException(backend.name() + kept, findings);
        }
    }

    private void startDueLoads() {
        registry.declared()
                .forEach(backend -> backend.neededGenerations()
                        .filter(backend::wantsLoadOn)
                        .ifPresent(needs -> start(backend, needs, false, Optional.empty())));
    }

    private Load start(Backend backend, List<Generation> needs, boolean byOperator, Optional<Path> file) {
        Map<String, BackendService> services = new HashMap<>();
        backend.needs()
                .forEach(name ->
                        services.put(name, registry.backend(name).publication().orElseThrow()));
        needs.forEach(Generation::retain);
        Load load = new Load(
                backend.history().nextId(),
                backend.provider().orElseThrow(),
                byOperator,
                !byOperator && backend.serving().isEmpty(),
                file,
                file.or(backend::chosenFile),
                backend.history().latestPath(),
                needs,
                services,
                contract -> ContractRoute.following(registry, contract, backend.name()),
                new CompletableFuture<>());
        backend.loadStarted(load);
        Object key = new Object();
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        loading.put(key, ended);
        Runnable steps = () -> {
            try {
                // After the update that started this, or a need's route could still lead to its old library.
                registry.awaitUntil(() -> true);
                Trace.Span span = Trace.load(backend.name(), load.id());
                Load.Outcome outcome = loader.load(load);
                span.end(outcome.generation()
                        .map(generation -> ("loaded " + Trace.library(generation)).strip())
                        .orElseGet(() -> Trace.outcome(outcome.findings(), "cancelled")));
                finish(backend, load, outcome);
            } finally {
                loading.remove(key);
                ended.complete(true);
            }
        };
        try {
            Threads.start("start " + backend.name(), steps);
        } catch (OutOfMemoryError e) {
            loading.remove(key);
            needs.forEach(Generation::release);
            List<Finding> findings = List.of(new Finding(
                    Finding.Code.NOT_PERMITTED,
                    "no thread could be started to load " + backend.name() + ": " + e.getMessage(),
                    "raise the limit on threads or memory, then run backend:reload " + backend.name()));
            backend.loadFailed(load, Load.Outcome.failure(findings));
            load.done().complete(findings);
        }
        return load;
    }

    /** Once every backend has left, waits briefly for cancelled loads, and returns whether nothing goes on. */
    boolean awaitQuiet() {
        Deadline deadline = Deadline.after(LAST_LOADS);
        loading.values().forEach(deadline::await);
        return loading.isEmpty()
                && registry.read(() ->
                        registry.all().allMatch(each -> each.history().live().isEmpty()));
    }

    private void finish(Backend backend, Load load, Load.Outcome outcome) {
        Runnable afterwards = registry.updateAndGet(() -> {
            if (backend.load().filter(load::equals).isEmpty()) {
                return () -> outcome.generation().ifPresent(Generation::discard);
            }
            if (outcome.generation().isEmpty()) {
                boolean serving = backend.serving().isPresent();
                boolean reconfigured = backend.isReconfigured();
                Optional<Path> kept =
                        backend.serving().flatMap(Generation::path).filter(_ -> reconfigured && !load.byOperator());
                backend.loadFailed(load, outcome);
                // A shutdown ends the probes that are running, which says nothing about their libraries.
                return registry.isShuttingDown()
                        ? () -> {}
                        : () -> {
                            kept.ifPresent(file -> settings.keepLibrary(backend.name(), file));
                            logFailure(
                                    load,
                                    outcome.findings(),
                                    serving,
                                    reconfigured
                                            || settings.text(Settings.libraryKey(backend.name()))
                                                    .isPresent());
                        };
            }
            return install(backend, load, outcome.generation().get(), outcome);
        });
        try {
            afterwards.run();
        } finally {
            load.done().complete(outcome.generation().isPresent() ? List.of() : outcome.findings());
        }
    }

    /** An operator has the findings from the command, and a library that nobody named and that is not installed is no news. */
    private static void logFailure(Load load, List<Finding> findings, boolean serving, boolean configured) {
        Set<Finding.Code> absent = Set.of(Finding.Code.NOT_FOUND, Finding.Code.UNSUPPORTED_OS);
        boolean news =
                serving || configured || !findings.stream().map(Finding::code).allMatch(absent::contains);
        if (!load.byOperator() && news) {
            String subject = load.provider().name() + (serving ? " keeps its library" : " cannot load");
            Log.get().log(Level.WARNING, new BackendUnavailableException(subject, findings).getMessage());
        }
    }

    /** Changes the state, and returns what must follow outside the lock. */
    private Runnable install(Backend backend, Load load, Generation generation, Load.Outcome outcome) {
        Optional<Generation> old = backend.serving();
        generation.lifecycle().onChange(() -> registry.update(() -> {}));
        Publication publication = backend.loadSucceeded(load, generation, outcome, registry);
        old.ifPresent(each -> each.lifecycle().markDraining());
        return () -> {
            old.ifPresent(each -> each.traceDrain().supersede());
            Trace.serves(generation, old);
            if (!outcome.refusal().isEmpty()) {
                logFailure(load, outcome.refusal(), true, true);
            }
            knownSettings.opened(backend.name());
            publication.sync();
            old.ifPresent(each -> each.lifecycle().awaitUnlessHeld());
        };
    }

    // Leaving

    void withdraw(Provider provider) {
        Backend backend = registry.read(() -> registry.backend(provider.name()));
        boolean stoodBy = registry.updateAndGet(() ->
                backend.providers().indexOf(provider) > 0 && backend.providers().remove(provider));
        if (!stoodBy) {
            depart(
                    backend,
                    Departure.ofBundle(
                            provider, registry.supervision(provider.bundle().getBundleId())),
                    () -> backend.providers().remove(provider));
        }
    }

    /** Takes a backend out of service after its setting was turned off. It comes back if that is turned on meanwhile. */
    void disable(Backend backend) {
        depart(backend, Departure.ofDisabling(backend), () -> {
            backend.setEnabled(settings.isEnabled(backend.name()));
            registry.disabled(backend);
        });
    }

    /** Takes a backend out of service, after all that depend on it. The change is made as it stops serving. */
    private void depart(Backend backend, Departure departure, Runnable change) {
        List<Backend> leaving = registry.updateAndGet(() -> {
            List<Backend> dependentsFirst = dependentsFirst(backend);
            dependentsFirst.forEach(Backend::beginLeaving);
            return dependentsFirst;
        });
        // A thread cannot wait for its own call, as when a callback stops the bundle.
        boolean inside = leaving.stream()
                .flatMap(each -> each.history().live().stream())
                .anyMatch(Generation::holdsCurrentThread);
        try {
            Future<?> closed = CompletableFuture.completedFuture(true);
            for (Backend each : leaving) {
                // Before the gate closes, so that consumers can still call the backend while they deactivate.
                registry.read(each::publication).ifPresent(Publication::withdraw);
                List<Generation> live = registry.updateAndGet(() -> {
                    each.stopServing(departure);
                    if (each.equals(backend)) {
                        change.run();
                    }
                    List<Generation> generations = each.history().live();
                    generations.forEach(generation -> generation.lifecycle().markDraining());
                    return generations;
                });
                closed = Generation.retire(
                        live, departure.reason(), settings.drain(), !inside, registry.awaitingSuccessor(), closed);
            }
        } finally {
            registry.update(() -> {
                leaving.forEach(Backend::finishLeaving);
                departure.drained(settings.grace());
            });
        }
    }

    private List<Backend> dependentsFirst(Backend root) {
        List<Backend> dependents = registry.declared()
                .filter(each -> !each.equals(root) && each.dependsOn(root.name()))
                .toList();
        // Whatever a backend needs, its dependents need too, so they have the larger count.
        ToLongFunction<Backend> needed = backend -> dependents.stream()
                .filter(other -> backend.dependsOn(other.name()))
                .count();
        return Stream.concat(
                        dependents.stream()
                                .sorted(Comparator.comparingLong(needed).reversed()),
                        Stream.of(root))
                .toList();
    }
}
