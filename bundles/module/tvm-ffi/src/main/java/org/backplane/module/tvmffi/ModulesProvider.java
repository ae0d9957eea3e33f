package org.backplane.module.tvmffi;

import org.backplane.module.Modules;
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

/**
 * The backend {@code modules}, which is all Java. Generations that overlap share their modules, so that reloading the
 * backend loses none.
 */
@Component
public final class ModulesProvider implements BackendProvider {
    private final BundleContext bundle;
    private final NativeLoader loader;
    private @Nullable ModuleService service;
    private int generations;

    @Activate
    public ModulesProvider(BundleContext bundle, @Reference NativeLoader loader) {
        this.bundle = bundle;
        this.loader = loader;
    }

    @Override
    public Declaration declare() {
        return Declaration.of("modules", Modules.class)
                .withSetting("threads", "The tasks of a kernel's parallel loop; one for each processor by default");
    }

    @Override
    public synchronized void open(BackendContext context) {
        if (service == null) {
            CoreContext core = (CoreContext) context;
            service = new ModuleService(new Host(bundle, loader, core.copies(), core.drainLimit(), threads(context)));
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

    private static int threads(BackendContext context) {
        return context.setting("threads")
                .map(ParallelLaunch::parseThreads)
                .orElse(Math.min(ParallelLaunch.MOST_TASKS, Runtime.getRuntime().availableProcessors()));
    }

    /** Returns whether it was the last. */
    private synchronized boolean endGeneration() {
        if (--generations == 0) {
            service = null;
        }
        return service == null;
    }
}
