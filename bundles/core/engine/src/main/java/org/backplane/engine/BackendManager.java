package org.backplane.engine;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.BackendRegistration;
import org.backplane.engine.generation.Retirement;
import org.backplane.engine.load.GenerationLoader;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.select.RouteTable;
import org.backplane.engine.settings.KnownSettings;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.engine.state.Deactivation;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.runtime.Threads;

/** Takes backends in and out of service as bundles and operators ask, and starts a {@link BackendSwap} when one is due. */
final class BackendManager {

    private static final Duration LAST_LOADS = Duration.ofSeconds(3);

    private final BackendRegistry registry;
    private final RouteTable routes;
    private final Settings settings;
    private final KnownSettings knownSettings;
    private final GenerationLoader loader;
    private final BiConsumer<String, Runnable> threads;
    /** For each load whose thread still runs, cancelled or not, that thread's end. */
    private final Map<Object, CompletableFuture<Boolean>> loading = new ConcurrentHashMap<>();

    BackendManager(
            BackendRegistry registry,
            RouteTable routes,
            Settings settings,
            KnownSettings knownSettings,
            GenerationLoader loader,
            BiConsumer<String, Runnable> threads) {
        this.threads = threads;
        this.knownSettings = knownSettings;
        this.registry = registry;
        this.settings = settings;
        this.loader = loader;
        this.routes = routes;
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
        LoadRequest load = registry.updateAndGet(() -> {
            registry.awaitUntil(() -> backend.load().isEmpty() && !backend.isLeaving() && !backend.isStarting());
            Optional<List<BackendGeneration>> needs = backend.neededGenerations();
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
            return start(backend, needs.get(), LoadRequest.Cause.OPERATOR, file);
        });
        List<Finding> findings = Threads.await(load.done());
        if (!findings.isEmpty()) {
            String kept = registry.read(backend::serving).isPresent() ? " keeps its library" : " is unavailable";
            throw new BackendUnavailableException(backend.name() + kept, findings);
        }
    }

    /**
     * Gives a worker's backend a new generation, and so a new worker, for a load that must share it and cannot join the
     * old one. It returns that load on the new generations of its needs, and holds a count on each for the caller.
     */
    LoadRequest replaceWorker(String host, LoadRequest load) {
        loadNow(registry.named(host), Optional.empty());
        return registry.updateAndGet(() -> {
            Backend backend = registry.backend(load.provider().name());
            registry.awaitUntil(() -> backend.needs().stream()
                    .allMatch(need -> registry.backend(need).load().isEmpty()));
            LoadRequest next = load.withNeeds(backend.neededGenerations()
                    .filter(_ -> backend.load().filter(load::isSameAttempt).isPresent())
                    .orElseThrow(() -> new BackplaneException(host + " has changed meanwhile")));
            next.needs().forEach(BackendGeneration::retain);
            backend.continueLoad(next);
            return next;
        });
    }

    /** Call this with the registry's lock held. */
    void startDueLoads() {
        registry.declared()
                .forEach(backend -> backend.neededGenerations()
                        .ifPresent(needs -> backend.dueLoad(needs)
                                .ifPresent(cause -> start(backend, needs, cause, Optional.empty()))));
    }

    private LoadRequest start(
            Backend backend, List<BackendGeneration> needs, LoadRequest.Cause cause, Optional<Path> file) {
        Map<String, BackendService> services = new HashMap<>();
        backend.needs()
                .forEach(name ->
                        services.put(name, registry.backend(name).registration().orElseThrow()));
        needs.forEach(BackendGeneration::retain);
        LoadRequest load = new LoadRequest(
                backend.history().nextId(),
                backend.provider().orElseThrow(),
                cause,
                cause != LoadRequest.Cause.OPERATOR && backend.serving().isEmpty(),
                file,
                file.or(backend::chosenFile),
                backend.history().latestPath(),
                needs,
                services,
                routes.following(backend.name()),
                new CompletableFuture<>());
        backend.startLoad(load);
        Object key = new Object();
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        loading.put(key, ended);
        Runnable steps = () -> {
            try {
                new BackendSwap(registry, settings, knownSettings, loader, backend, load).complete();
            } finally {
                loading.remove(key);
                ended.complete(true);
            }
        };
        try {
            threads.accept("start " + backend.name(), steps);
        } catch (OutOfMemoryError e) {
            loading.remove(key);
            needs.forEach(BackendGeneration::release);
            List<Finding> findings = List.of(new Finding(
                    Finding.Code.NOT_PERMITTED,
                    "no thread could be started to load " + backend.name() + ": " + e.getMessage(),
                    "raise the limit on threads or memory, then run backend:reload " + backend.name()));
            backend.failLoad(LoadRequest.Outcome.failure(findings));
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

    // Leaving

    /** Takes a provider out. The supplier tells until when a deployer may still bring a successor. */
    void withdraw(Provider provider, Supplier<Deadline> supervision) {
        Backend backend = registry.read(() -> registry.backend(provider.name()));
        boolean stoodBy = registry.updateAndGet(() ->
                backend.providers().indexOf(provider) > 0 && backend.providers().remove(provider));
        if (!stoodBy) {
            deactivate(
                    backend,
                    Deactivation.ofBundle(provider, supervision),
                    () -> backend.providers().remove(provider));
        }
    }

    /** Takes a backend out of service after its setting was turned off. It comes back if that is turned on meanwhile. */
    void disable(Backend backend) {
        deactivate(backend, Deactivation.ofDisabling(backend.name()), () -> {
            backend.setEnabled(settings.isEnabled(backend.name()));
            routes.disabled(backend);
        });
    }

    /** Takes a backend out of service, after all that depend on it. The change is made as it stops serving. */
    private void deactivate(Backend backend, Deactivation deactivation, Runnable change) {
        List<Backend> leaving = registry.updateAndGet(() -> {
            List<Backend> dependentsFirst = registry.dependentsFirst(backend);
            dependentsFirst.forEach(Backend::beginLeaving);
            return dependentsFirst;
        });
        // A thread cannot wait for its own call, as when a callback stops the bundle.
        boolean inside = leaving.stream()
                .flatMap(each -> each.history().live().stream())
                .anyMatch(BackendGeneration::holdsCurrentThread);
        try {
            Retirement retirement =
                    new Retirement(deactivation.reason(), settings.drain(), !inside, routes.awaitingSuccessor());
            for (Backend each : leaving) {
                // Before the gate closes, so that consumers can still call the backend while they deactivate.
                registry.read(each::registration).ifPresent(BackendRegistration::withdraw);
                List<BackendGeneration> live = registry.updateAndGet(() -> {
                    each.stopServing(deactivation);
                    if (each.equals(backend)) {
                        change.run();
                    }
                    List<BackendGeneration> generations = each.history().live();
                    generations.forEach(generation -> generation.lifecycle().markDraining());
                    return generations;
                });
                retirement.retire(live);
            }
        } finally {
            registry.update(() -> {
                leaving.forEach(Backend::finishLeaving);
                deactivation.drained(settings.grace());
            });
        }
    }
}
