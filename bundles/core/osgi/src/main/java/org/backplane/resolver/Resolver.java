package org.backplane.resolver;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackendResolver;
import org.backplane.api.Contract;
import org.backplane.api.Setting;
import org.backplane.engine.Engine;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.platform.PortableSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.linux.Linux;
import org.backplane.runtime.Platform;
import org.backplane.runtime.UpdateCheck;
import org.backplane.runtime.WorkerHealth;
import org.backplane.spi.NativeLoader;
import org.backplane.windows.Windows;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;

/** The component that runs the {@link Engine} in an OSGi framework, and registers it as the {@link BackendResolver}. */
@Component(
        service = {},
        configurationPid = Setting.PID)
@Capability(
        namespace = "osgi.service",
        attribute = "objectClass:List<String>=org.backplane.api.BackendResolver",
        uses = BackendResolver.class)
@Capability(namespace = "osgi.extender", name = Contract.EXTENDER, version = "1.0.0")
public final class Resolver {
    private final ContainerLog log;
    private final OsgiContainer container;
    private final Engine engine;
    private final ProviderTracker providers;
    private final StatisticsTracker statistics;
    private final ContractExtender contracts;
    private final List<ServiceRegistration<?>> registrations;

    @Activate
    public Resolver(BundleContext context, Map<String, Object> configuration, @Reference NativeLoader loader) {
        Settings settings = new Settings(context::getProperty, System::getenv);
        log = new ContainerLog(context, settings::isVerbose);
        log.open();
        settings.configure(ConfigurationProperties.from(configuration));
        settings.keepChoices(Optional.ofNullable(context.getDataFile("")).map(File::toPath));
        container = new OsgiContainer(context, FrameworkUtil.getBundle(loader.getClass()));
        engine = new Engine(container, operatingSystem(), loader, settings);
        statistics = new StatisticsTracker(context, engine);
        statistics.open();
        // Providers first: a consumer that calls as soon as its service appears must find them starting, and wait.
        providers = new ProviderTracker(context, engine);
        providers.open();
        // By hand, since a provider may itself refer to this service, and could not get it during this activation.
        registrations = List.of(
                context.registerService(BackendResolver.class, engine, null),
                context.registerService(WorkerHealth.class, engine.workerHealth(), null),
                context.registerService(
                        UpdateCheck.class, (UpdateCheck) bundle -> engine.beginUpdate(bundle.getBundleId()), null));
        contracts = new ContractExtender(context, engine);
        contracts.open();
    }

    private static OperatingSystem operatingSystem() {
        if (Platform.current().equals(Optional.of(Platform.WINDOWS_X86_64))) {
            return new Windows();
        }
        return "Linux".equals(System.getProperty("os.name")) ? new Linux() : new PortableSystem();
    }

    @Modified
    void configure(Map<String, Object> configuration) {
        engine.configure(ConfigurationProperties.from(configuration));
    }

    @Deactivate
    void stop() throws IOException {
        registrations.forEach(RevocableRegistration::unregister);
        engine.beginShutdown();
        contracts.close();
        providers.close();
        statistics.close();
        boolean quiet = engine.finishShutdown();
        container.close();
        log.close();
        if (!quiet) {
            // A stuck call or load will be cleaned up after, when the core's bundles may be unable to load a class.
            container.preloadCore();
        }
    }
}
