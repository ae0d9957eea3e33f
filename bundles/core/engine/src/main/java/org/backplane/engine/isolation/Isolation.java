package org.backplane.engine.isolation;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.ProbeClassPath;
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.GenerationOrigin;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.load.WorkerOpener;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.ShareableMemory;
import org.backplane.runtime.WorkerHealth;
import org.backplane.runtime.Workers;
import org.backplane.worker.Installation;
import org.backplane.worker.MemorySource;
import org.backplane.worker.Program;
import org.backplane.worker.Worker;
import org.jspecify.annotations.Nullable;

/**
 * Puts generations into workers as {@code backplane.isolate} says. While that is empty, no class of the workers is loaded.
 * It is thread-safe.
 *
 * <p>A backend that needs an isolated one, or takes its live objects, joins that one's worker. Any other gets a worker of
 * its own.
 */
public final class Isolation implements WorkerOpener, WorkerHealth {
    private final BackendRegistry registry;
    private final OperatingSystem system;
    private final ProbeClassPath classes;
    private final Settings settings;
    private final Replacement replacement;
    private final Set<EngineWorker> workers = ConcurrentHashMap.newKeySet();
    private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();
    private ShareableMemory.@Nullable Source memory;

    /** Gives a backend a new worker, for a load that must share that. */
    public interface Replacement {
        /** Returns the load on the new generations of its needs, on which the caller then holds a count. */
        LoadRequest replaceWorker(String host, LoadRequest load);
    }

    public Isolation(
            BackendRegistry registry,
            OperatingSystem system,
            ProbeClassPath classes,
            Settings settings,
            Replacement replacement) {
        this.replacement = replacement;
        this.registry = registry;
        this.system = system;
        this.classes = classes;
        this.settings = settings;
        changed();
    }

    @Override
    public synchronized void changed() {
        if (memory == null && !settings.isolated().isEmpty() && Worker.isSupported()) {
            memory = MemorySource.attach(false);
        }
        if (memory != null) {
            watchers.forEach(Watcher::wake);
        }
    }

    @Override
    public Map<String, List<Finding>> problems() {
        Map<String, List<Finding>> problems = new TreeMap<>();
        for (EngineWorker worker : workers) {
            List<Finding> findings = worker.findings();
            if (!findings.isEmpty()) {
                worker.serving().forEach(name -> problems.put(name, findings));
            }
        }
        return problems;
    }

    /** Ends the workers that a stuck call has kept. */
    public synchronized void close() {
        workers.forEach(EngineWorker::close);
        if (memory != null) {
            ShareableMemory.detach(memory);
        }
    }

    @Override
    public boolean isolates(LoadRequest load) {
        return (settings.isolates(load.provider().declaration()) || hostOf(load).isPresent())
                && !mustStay(load.provider());
    }

    /** Such a backend has no native code to fear, and works through services that may be isolated themselves. */
    private static boolean mustStay(Provider provider) {
        return provider.declaration().library().isEmpty() && needsTheFramework(provider);
    }

    private static boolean needsTheFramework(Provider provider) {
        return Stream.of(provider.service().getClass().getConstructors())
                .noneMatch(constructor -> constructor.getParameterCount() == 0);
    }

    @Override
    public List<Finding> warnings(LoadRequest load) {
        String name = load.provider().name();
        return settings.isolates(name) && mustStay(load.provider())
                ? List.of(new Finding(
                        Finding.Code.NOT_ISOLATED,
                        name + " stays in this JVM: it has no library of its own, and needs the framework",
                        "name the backends or modules that it works with in backplane.isolate instead"))
                : List.of();
    }

    private static Optional<EngineWorker> hostOf(LoadRequest load) {
        return load.needs().reversed().stream()
                .flatMap(need -> need.worker().stream())
                .map(EngineWorker.class::cast)
                .findFirst();
    }

    private EngineWorker newWorker(String name) {
        EngineWorker worker =
                new EngineWorker(name, settings, new CacheFolder(settings, system), classes, workers::remove);
        workers.add(worker);
        return worker;
    }

    @Override
    public BackendGeneration open(LoadRequest request, List<Path> library, GenerationResources resources) {
        Provider provider = request.provider();
        if (needsTheFramework(provider)) {
            throw new BackendUnavailableException(
                    Finding.Code.CANNOT_ISOLATE,
                    provider.name() + " cannot run in a worker, which has no framework to make its provider",
                    "give the provider a public constructor that takes nothing, or take it out of backplane.isolate");
        }
        LoadRequest load = prepareHost(request, library);
        load.needs().forEach(need -> resources.afterUnload(need::release));
        List<GenerationOrigin> origins = load.origins(library);
        Optional<EngineWorker> host = hostOf(load);
        EngineWorker worker = host.orElseGet(() -> newWorker(provider.name()));
        if (host.isEmpty()) {
            resources.afterUnload(worker);
        }
        Installation installation = install(worker, load, origins, resources.lifecycle());
        resources.afterUnload(installation);
        resources.runIn(worker);
        Map<Class<?>, Object> implementations = provider.declaration().contracts().stream()
                .collect(Collectors.toMap(contract -> contract, installation::service));
        return new BackendGeneration(
                load.id(), provider, installation.report(GenerationInfo.class), implementations, resources, origins);
    }

    /** Returns the load with needs whose worker it can join, if they have one, and holds a count on each. */
    private LoadRequest prepareHost(LoadRequest load, List<Path> libraries) {
        Optional<EngineWorker> host = hostOf(load);
        if (host.isPresent()) {
            // A load that fails in a shared worker could end the live objects of the others there.
            tryAlone(load, load.origins(libraries));
            if (host.get().hasHad(load.provider().name())) {
                return replacement.replaceWorker(host.get().name(), load);
            }
        }
        load.needs().forEach(BackendGeneration::retain);
        return load;
    }

    private void tryAlone(LoadRequest load, List<GenerationOrigin> origins) {
        String name = load.provider().name();
        try (EngineWorker trial = newWorker(name)) {
            install(trial, load, origins, new GenerationLifecycle(name, settings::drain, () -> () -> false));
        }
    }

    private Installation install(
            EngineWorker worker, LoadRequest load, List<GenerationOrigin> origins, GenerationLifecycle generation) {
        Provider provider = load.provider();
        BackendProgram.Request request = new BackendProgram.Request(
                system.getClass().getName(),
                origins.stream().map(GenerationOrigin::step).toList(),
                provider.bundle().version(),
                new EngineLink(registry, settings));
        Program program = new Program(
                provider.name(),
                BackendProgram.class,
                worker.classPathOf(
                        origins.stream().map(GenerationOrigin::bundle).toList()),
                request,
                provider.declaration().contracts(),
                List.of(BackendProgram.Request.class, GenerationInfo.class),
                generation.root(),
                load.self());
        return worker.install(program, generation);
    }

    @Override
    public Workers workersOf(BackendBundle bundle) {
        return new BundleWorkers(bundle);
    }

    /** The workers that one bundle starts for generations of its own. */
    private final class BundleWorkers implements Workers {
        private final BackendBundle bundle;

        BundleWorkers(BackendBundle bundle) {
            this.bundle = bundle;
        }

        @Override
        public boolean isolates(String name) {
            return settings.isolates(name);
        }

        @Override
        public Watch watch(Runnable action) {
            Watcher watcher = new Watcher(action);
            watchers.add(watcher);
            return () -> watchers.remove(watcher);
        }

        @Override
        public <T> Hosted<T> start(
                String name,
                Class<T> service,
                Class<? extends Factory<T>> factory,
                Object request,
                List<Class<?>> values,
                GenerationLifecycle generation) {
            EngineWorker worker = newWorker(name);
            EngineLink link = new EngineLink(registry, settings);
            List<Class<?>> allValues = new ArrayList<>(values);
            allValues.add(FactoryProgram.Request.class);
            try {
                Program program = new Program(
                        name,
                        FactoryProgram.class,
                        worker.classPathOf(List.of(bundle)),
                        new FactoryProgram.Request(system.getClass().getName(), factory.getName(), request, link),
                        List.of(service),
                        allValues,
                        generation.root(),
                        _ -> request);
                return new HostedService<>(worker.install(program, generation).service(service), worker, link);
            } catch (RuntimeException | Error e) {
                worker.close();
                link.close();
                throw e;
            }
        }
    }

    private record HostedService<T>(T service, EngineWorker worker, EngineLink link) implements Workers.Hosted<T> {
        @Override
        public List<Finding> findings() {
            return worker.findings();
        }

        @Override
        public boolean isOutdated() {
            return link.isOutdated();
        }

        @Override
        public void close() {
            worker.close();
            link.close();
        }
    }
}
