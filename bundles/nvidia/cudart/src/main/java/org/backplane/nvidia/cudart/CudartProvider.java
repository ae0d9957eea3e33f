package org.backplane.nvidia.cudart;

import static org.backplane.nvidia.spi.CudaToolkit.fileName;

import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code cudart} backend. */
@Component
public final class CudartProvider implements BackendProvider {
    static final String INSTALL = "install the CUDA runtime (" + CudaWheel.RUNTIME.pipInstall() + ")";

    @Override
    public Declaration declare() {
        // It stays mapped: once it has met a driver, that holds pointers into it.
        return Declaration.of("cudart", CudaRuntime.class)
                .withCompanion(Cuda.BACKEND)
                .withLibrary(
                        CudaToolkit.inToolkitsAndWheels(Library.named(fileName("cudart", 13), fileName("cudart", 12)))
                                .withRelatives(fileName("nvrtc", 13), fileName("nvrtc", 12))
                                .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) {
        CudartBinding binding = context.bind(CudartBinding.class);
        CudaRuntime runtime = new CheckedRuntime(binding, binding.version(), context.threads(CallThreads.UNLIMITED, 0));
        context.provide(CudaRuntime.class, runtime);
        context.check(runtime::driverVersion);
    }
}
