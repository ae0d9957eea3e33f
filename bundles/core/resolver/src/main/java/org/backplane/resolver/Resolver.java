package org.backplane.resolver;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Contract;
import org.backplane.api.Diagnosis;
import org.backplane.api.Requirement;
import org.backplane.spi.NativeLoader;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** The {@link BackendResolver} service. It connects the framework to the registry and the life cycle. */
@Component(immediate = true)
@Capability(namespace = "osgi.extender", name = Contract.EXTENDER, version = "1.0.0")
public final class Resolver implements BackendResolver {
    private final List<Bundle> core;
    private final Events events;
    private final Registry registry;
    private final GenerationLoader loader;
    private final Lifecycle lifecycle;
    private final ProviderTracker providers;
    private final LastingServices lastingServices;

    @Activate
    public Resolver(BundleContext context, @Reference NativeLoader nativeLoader) {
        Settings settings = new Settings(context::getProperty, System::getenv);
        events = new Events(context);
        registry = new Registry(events, settings.preference());
        core = List.of(context.getBundle(), FrameworkUtil.getBundle(nativeLoader.getClass()));
        loader = new GenerationLoader(nativeLoader, core, settings);
        lifecycle = new Lifecycle(registry, settings, loader);
        providers = new ProviderTracker(context, registry, lifecycle);
        lastingServices = new LastingServices(context, registry);
        // Providers first: a consumer that calls as soon as its service appears must find them starting, and wait.
        providers.open();
        lastingServices.open();
    }

    @Deactivate
    void stop() throws IOException {
        registry.update(registry::beginShutdown);
        lastingServices.close();
        loader.stop();
        providers.close();
        events.close();
        if (!lifecycle.awaitQuiet()) {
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
    public BackendStatus enable(String name) {
        lifecycle.enable(registry.named(name));
        return awaitBackend(name);
    }

    @Override
    public BackendStatus disable(String name) {
        lifecycle.disable(registry.named(name));
        return awaitBackend(name);
    }

    @Override
    public BackendStatus prefer(String name) {
        awaitBackend(name);
        Backend backend = registry.named(name);
        registry.update(() -> registry.prefer(backend));
        return registry.status(backend);
    }
}
