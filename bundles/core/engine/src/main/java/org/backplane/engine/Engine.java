package org.backplane.engine;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Diagnosis;
import org.backplane.api.Holder;
import org.backplane.api.Requirement;
import org.backplane.api.Setting;
import org.backplane.engine.container.Provider;
import org.backplane.engine.isolation.Isolation;
import org.backplane.engine.load.GenerationLoader;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.monitor.EventDispatcher;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.select.RouteTable;
import org.backplane.engine.select.StartUpWindow;
import org.backplane.engine.settings.KnownSettings;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Threads;
import org.backplane.runtime.UpdateCheck;
import org.backplane.runtime.WorkerHealth;
import org.backplane.spi.NativeLoader;
import org.jspecify.annotations.Nullable;

/** The {@link BackendResolver}, and the methods through which its container tells it what happens. It is thread-safe. */
public final class Engine implements BackendResolver {
    private final BackendRegistry registry;
    private final Isolation isolation;
    private final KnownSettings knownSettings;
    private final EventDispatcher events;
    private final StartUpWindow startUp;
    private final RouteTable routes;
    private final GenerationLoader loader;
    private final BackendManager manager;
    private final Reconfiguration reconfiguration;
    private final BundleUpdates updates;

    public Engine(Container container, OperatingSystem system, NativeLoader nativeLoader, Settings settings) {
        this(container, system, nativeLoader, settings, Threads::start);
    }

    /** The last argument starts a named thread for a load. */
    Engine(
            Container container,
            OperatingSystem system,
            NativeLoader nativeLoader,
            Settings settings,
            BiConsumer<String, Runnable> threads) {
        registry = new BackendRegistry(settings::isolates);
        isolation = new Isolation(registry, system, container, settings, this::replaceWorker);
        knownSettings = new KnownSettings(settings);
        events = new EventDispatcher(container);
        startUp = new StartUpWindow(settings::grace);
        routes = new RouteTable(registry, startUp, settings.preference());
        loader = new GenerationLoader(
                system, nativeLoader, container, settings, isolation, container::copiesForBackends);
        manager = new BackendManager(registry, routes, settings, knownSettings, loader, threads);
        reconfiguration = new Reconfiguration(registry, routes, settings, manager);
        updates = new BundleUpdates(registry, settings);
        registry.afterEachUpdate(() -> {
            if (!registry.isShuttingDown()) {
                manager.startDueLoads();
            }
            registry.all().forEach(backend -> backend.reportChanges(events));
            routes.refresh(events);
        });
        knownSettings.checkSoon();
    }

    private LoadRequest replaceWorker(String host, LoadRequest load) {
        return manager.replaceWorker(host, load);
    }

    // What the container tells it

    /** Notes a bundle that will declare a backend once it starts. */
    public void bundleInstalled(long bundleId) {
        startUp.installed(bundleId);
    }

    public void bundleStarting(long bundleId, boolean containerIsStarting) {
        startUp.starting(bundleId, containerIsStarting);
    }

    public void bundleStopping(long bundleId) {
        expectNothingFrom(bundleId);
    }

    public void bundleUninstalled(long bundleId) {
        registry.update(() -> registry.all().forEach(backend -> backend.uninstalled(bundleId)));
        expectNothingFrom(bundleId);
    }

    private void expectNothingFrom(long bundleId) {
        if (startUp.settled(bundleId)) {
            registry.update(() -> {});
        }
    }

    /** Takes a provider in. Its backend loads in the background. */
    public void declare(Provider provider) {
        manager.declare(provider);
        expectNothingFrom(provider.bundle().id());
    }

    /** Takes a provider out, and returns when its calls have drained and its live objects are closed. */
    public void withdraw(Provider provider) {
        manager.withdraw(provider, updates.supervision(provider.bundle().id()));
    }

    /** Does for a bundle's id what {@link UpdateCheck#begin} describes. */
    public UpdateCheck.Update beginUpdate(long bundleId) {
        return updates.begin(bundleId);
    }

    public WorkerHealth workerHealth() {
        return isolation;
    }

    public <T> RouteTable.LastingService<T> lastingService(Class<T> contract) {
        return routes.lasting(contract);
    }

    /** Starts all that follows from a new configuration, and waits for none of it. */
    public void configure(Map<String, String> configuration) {
        reconfiguration.apply(configuration);
        isolation.changed();
        knownSettings.checkSoon();
    }

    /** Has the calls on contracts recorded, or with null no longer. */
    public void recordCalls(@Nullable CallStatistics statistics) {
        registry.update(() -> routes.recordCalls(statistics));
    }

    /** Ends the probes and the waits. From here on no load starts. */
    public void beginShutdown() {
        registry.update(registry::beginShutdown);
        loader.stop();
    }

    /** Ends the engine once every provider is withdrawn. Returns false if a stuck call or load is left behind. */
    public boolean finishShutdown() {
        knownSettings.close();
        events.close();
        boolean quiet = manager.awaitQuiet();
        isolation.close();
        return quiet;
    }

    // What applications and operators ask of it

    @Override
    public List<BackendStatus> backends() {
        registry.read(() -> registry.declared().toList())
                .forEach(backend -> backend.history().recheckResidents());
        return registry.read(() -> registry.declared()
                .map(backend -> backend.status(routes.selects(backend)))
                .toList());
    }

    private BackendStatus status(Backend backend) {
        backend.history().recheckResidents();
        return registry.read(() -> backend.status(routes.selects(backend)));
    }

    @Override
    public List<BackendStatus> awaitBackends() {
        registry.awaitUntil(() -> registry.declared().noneMatch(Backend::isStarting));
        return backends();
    }

    @Override
    public BackendStatus awaitBackend(String name) {
        Backend backend = registry.named(name);
        registry.awaitUntil(() -> !backend.isStarting());
        return status(backend);
    }

    @Override
    public <T> T resolve(Class<T> contract, Requirement requirement) {
        return routes.forwarder(contract, requirement);
    }

    @Override
    public BackendStatus swap(String name, Path library) {
        manager.loadNow(registry.named(name), Optional.of(library.toAbsolutePath()));
        return awaitBackend(name);
    }

    @Override
    public BackendStatus reload(String name) {
        manager.loadNow(registry.named(name), Optional.empty());
        return awaitBackend(name);
    }

    @Override
    public Diagnosis diagnose(String name, boolean run) {
        return new Doctor(registry, routes, loader).examine(registry.named(name), run);
    }

    @Override
    public Diagnosis diagnose(Path library, boolean run) {
        return new Doctor(registry, routes, loader).examine(library.toAbsolutePath(), run);
    }

    @Override
    public List<Holder> holders(String name) {
        return HolderReport.of(registry.named(name), registry);
    }

    @Override
    public List<Setting> settings() {
        return knownSettings.all();
    }

    @Override
    public BackendStatus enable(String name) {
        reconfiguration.setEnabled(registry.named(name), true);
        return awaitBackend(name);
    }

    @Override
    public BackendStatus disable(String name) {
        reconfiguration.setEnabled(registry.named(name), false);
        return awaitBackend(name);
    }

    @Override
    public BackendStatus prefer(String name) {
        awaitBackend(name);
        Backend backend = registry.named(name);
        reconfiguration.prefer(backend);
        return status(backend);
    }
}
