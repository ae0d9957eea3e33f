package org.backplane.nvidia.kernels;

import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.runtime.Log;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/**
 * Declares the {@code kernels} backend. It uses the lasting services of CUDA and NVRTC instead of declaring needs, so
 * that it and its kernels stay when those are swapped.
 */
@Component
public final class KernelsProvider implements BackendProvider {

    private final Cuda cuda;
    private final Nvrtc nvrtc;

    /** Shared by all generations, so that a reload or a changed setting loses no kernel. */
    private final KernelRegistry labels;

    @Activate
    public KernelsProvider(@Reference Cuda cuda, @Reference Nvrtc nvrtc) {

        this.cuda = cuda;
        this.nvrtc = nvrtc;
        this.labels = new KernelRegistry(cuda);
    }

    @Deactivate
    void stop() {
        labels.close();
    }

    @Override
    public Declaration declare() {
        return Declaration.of("kernels", KernelManager.class)
                .withSetting("compile", "Whether kernels may be compiled; true by default")
                .withSetting("include", "The folder of the CUDA headers; searched for by default")
                .withSetting("cache.size", "The limit of the disk cache, 256M by default; 0 turns it off");
    }

    @Override
    public void open(BackendContext context) {
        KernelSettings settings = KernelSettings.of(context::setting, System::getenv);
        CachingCompiler compiler = new CachingCompiler(nvrtc, settings, diskCache(context, settings));
        context.provide(KernelManager.class, new CheckedKernelManager(context, cuda, compiler, labels));
    }

    private static Optional<DiskCache> diskCache(BackendContext context, KernelSettings settings) {
        try {
            return settings.cacheBytes() == 0
                    ? Optional.empty()
                    : Optional.of(new DiskCache(context.cacheFolder(), settings.cacheBytes()));
        } catch (BackendUnavailableException e) {
            Log.get().log(System.Logger.Level.WARNING, "compiled kernels will not be kept on disk: " + e.getMessage());
            return Optional.empty();
        }
    }
}
