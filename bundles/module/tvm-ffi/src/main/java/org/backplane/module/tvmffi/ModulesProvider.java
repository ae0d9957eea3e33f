package org.backplane.module.tvmffi;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.backplane.module.Modules;
import org.backplane.module.tvmffi.environment.BundleServices;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.environment.ModuleSettings;
import org.backplane.module.tvmffi.environment.RuntimeBackends;
import org.backplane.module.tvmffi.registry.ModulePlacement;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.CoreContext;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.NativeLoader;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * The backend {@code modules}, which is all Java. Generations that overlap share their modules, so that reloading the
 * backend loses none.
 */
@Component
public final class ModulesProvider implements BackendProvider {
    private final BundleContext bundle;
    private final NativeLoader loader;
    private final AtomicReference<ModuleSettings> settings = new AtomicReference<>();
    private @Nullable ModuleService service;
    private @Nullable CallStatistics statistics;
    private int generations;

    @Activate
    public ModulesProvider(
            BundleContext bundle, @Reference NativeLoader loader, @Reference RuntimeBackends declaredFirst) {
        this.bundle = bundle;
        this.loader = loader;
    }

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policy = ReferencePolicy.DYNAMIC)
    synchronized void bindStatistics(CallStatistics next) {
        recordWith(next);
    }

    /** A replacement is bound before the old service is unbound. */
    synchronized void unbindStatistics(CallStatistics old) {
        if (old.equals(statistics)) {
            recordWith(null);
        }
    }

    private void recordWith(@Nullable CallStatistics next) {
        statistics = next;
        if (service != null) {
            service.recordWith(next);
        }
    }

    @Override
    public Declaration declare() {
        return ModuleSettings.declare(Declaration.of("modules", Modules.class));
    }

    @Override
    public synchronized void open(BackendContext context) {
        settings.set(ModuleSettings.read(context));
        if (service == null) {
            CoreContext core = (CoreContext) context;
            BundleServices services = new BundleServices(bundle);
            ModuleEnvironment environment = new ModuleEnvironment(
                    Optional.of(services),
                    name -> services.awaitBackend(name).map(ModulePlacement::seenFromThisProcess),
                    loader,
                    core.copies(),
                    core.drainLimit(),
                    () -> requireNonNull(settings.get()));
            service = new ModuleService(environment, core.workers());
            service.recordWith(statistics);
        }
        ModuleService shared = service;
        generations++;
        context.onClose(() -> {
            if (endGeneration()) {
                shared.close();
            }
        });
        context.provide(Modules.class, shared);
    }

    /** Counts the end of a generation, and returns whether it was the last. */
    private synchronized boolean endGeneration() {
        if (--generations == 0) {
            service = null;
        }
        return service == null;
    }
}
