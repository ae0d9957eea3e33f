package org.backplane.resolver;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Contract;
import org.backplane.api.Diagnosis;
import org.backplane.api.Holder;
import org.backplane.api.Requirement;
import org.backplane.api.Setting;
import org.backplane.runtime.UpdateCheck;
import org.backplane.spi.NativeLoader;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;

/** The {@link BackendResolver} service. It connects the framework to the registry and the life cycle. */
@Component(
        service = {},
        configurationPid = Setting.PID)
@Capability(
        namespace = "osgi.service",
        attribute = "objectClass:List<String>=org.backplane.api.BackendResolver",
        uses = BackendResolver.class)
@Capability(namespace = "osgi.extender", name = Contract.EXTENDER, version = "1.0.0")
public final class Resolver implements BackendResolver {
    private final List<Bundle> core;
    private final BundleContext context;
    private final ContainerLog log;
    private final KnownSettings knownSettings;
    private final Reconfiguration reconfiguration;
    private final Events events;
    private final Registry registry;
    private final GenerationLoader loader;
    private final Lifecycle lifecycle;
    private final ProviderTracker providers;
    private final LastingServices lastingServices;
    private final ServiceRegistration<BackendResolver> registration;
    private final ServiceRegistration<UpdateCheck> updateCheck;

    @Activate
    public Resolver(BundleContext context, Map<String, Object> configuration, @Reference NativeLoader nativeLoader) {
        this.context = context;
        Settings settings = new Settings(context::getProperty, System::getenv);
        log = new ContainerLog(context, settings::isVerbose);
        log.open();
        settings.configure(Configured.from(configuration));
        settings.keepChoices(Optional.ofNullable(context.getDataFile("")).map(File::toPath));
        knownSettings = new KnownSettings(settings);
        events = new Events(context);
        registry = new Registry(events, settings.preference(), new StartUp(settings::grace));
        core = List.of(context.getBundle(), FrameworkUtil.getBundle(nativeLoader.getClass()));
        loader = new GenerationLoader(nativeLoader, core, settings);
        lifecycle = new Lifecycle(registry, settings, knownSettings, loader);
        reconfiguration = new Reconfiguration(registry, settings, lifecycle);
        providers = new ProviderTracker(context, registry, lifecycle, loader::stop);
        lastingServices = new LastingServices(context, registry);
        // Providers first: a consumer that calls as soon as its service appears must find them starting, and wait.
        providers.open();
        // By hand, since a provider may itself refer to this service, and could not get it during this activation.
        registration = context.registerService(BackendResolver.class, this, null);
        updateCheck = context.registerService(UpdateCheck.class, new BackendUpdateCheck(registry, settings), null);
        lastingServices.open();
        knownSettings.checkSoon();
    }

    @Modified
    void configure(Map<String, Object> configuration) {
        reconfiguration.apply(Configured.from(configuration));
        knownSettings.checkSoon();
    }

    @Deactivate
    void stop() throws IOException {
        Publication.unregister(registration);
        Publication.unregister(updateCheck);
        registry.update(registry::beginShutdown);
        knownSettings.close();
        lastingServices.close();
        loader.stop();
        providers.close();
        events.close();
        boolean quiet = lifecycle.awaitQuiet();
        log.close();
        if (!quiet) {
            // A stuck call or load will be cleaned up after, when these bundles may be unable to load a class.
            for (Bundle bundle : core) {
                ClassPreloader.preload(bundle);
            }
        }
    }

    @Override
    public List<BackendStatus> backends() {
        return registry.statuses();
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
        return registry.status(backend);
    }

    @Override
    public <T> T resolve(Class<T> contract, Requirement requirement) {
        return new ContractRoute(registry, contract, requirement).forwarder(contract);
    }

    @Override
    public BackendStatus swap(String name, Path library) {
        lifecycle.loadNow(registry.named(name), Optional.of(library.toAbsolutePath()));
        return awaitBackend(name);
    }

    @Override
    public BackendStatus reload(String name) {
        lifecycle.loadNow(registry.named(name), Optional.empty());
        return awaitBackend(name);
    }

    @Override
    public Diagnosis diagnose(String name, boolean run) {
        return new Doctor(registry, loader).examine(registry.named(name), run);
    }

    @Override
    public Diagnosis diagnose(Path library, boolean run) {
        return new Doctor(registry, loader).examine(library.toAbsolutePath(), run);
    }

    @Override
    public List<Holder> holders(String name) {
        return Holders.of(registry.named(name), registry, List.of(context.getBundles()));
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
        return registry.status(backend);
    }
}
