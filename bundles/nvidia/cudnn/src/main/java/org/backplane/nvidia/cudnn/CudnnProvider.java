package org.backplane.nvidia.cudnn;

import static org.backplane.nvidia.spi.CudaToolkit.fileName;

import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnVersion;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code cudnn} backend. It does not need {@code cuda}: that comes with the caller's devices. */
@Component
public final class CudnnProvider implements BackendProvider {
    static final String INSTALL = "install cuDNN 9 (" + CudaWheel.CUDNN.pipInstall() + ")";

    private static final int MAJOR = 9;
    private static final int OLDEST_CUDA = 12;

    /** Finishing a plan may run NVRTC, which needs more stack than a Java thread has. */
    private static final long STACK_BYTES = 64L << 20;

    @Override
    public Declaration declare() {
        // Release 8 is looked for only so that it can be explained.
        return Declaration.of("cudnn", Cudnn.class)
                .withCompanion(Cuda.BACKEND)
                .withSetting("toolkit", "The CUDA toolkit that has cuBLAS and NVRTC; searched for by default")
                .withLibrary(CudaToolkit.inToolkits(
                                Library.named(fileName("cudnn", 9), fileName("cudnn", 8)), "CUDNN_PATH", "CUDNN_HOME")
                        .withWheelFolders("nvidia/cudnn/lib", "nvidia/cudnn/bin")
                        .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                        .withInstallHint(INSTALL));
    }

    @Override
    public void open(BackendContext context) {
        VersionBinding identity = context.bind(VersionBinding.class);
        if (identity.hasGraphLibrary()) {
            context.openBeside(fileName("cudnn_graph", 9)).keepMapped();
        }
        CudnnVersion version = new CudnnVersion(identity.cudnnGetVersion());
        if (version.major() != MAJOR) {
            throw mismatch("this cuDNN is " + version + ", and the backend needs " + MAJOR);
        }
        // No descriptor can be finished without it.
        context.openBeside(fileName("cudnn_engines_runtime_compiled", 9)).keepMapped();

        Optional<BackendUnavailableException> noTensorIr = openTensorIr(context);
        CudnnBinding binding = context.bind(CudnnBinding.class);
        long built = binding.cudnnGetCudartVersion();
        LibraryVersion cuda = LibraryVersion.of((int) (built / 1000), (int) (built % 1000 / 10));
        if (cuda.major() < OLDEST_CUDA) {
            throw mismatch(
                    "this cuDNN is built for CUDA " + cuda + ", and the backend needs " + OLDEST_CUDA + " or newer");
        }

        CudnnCalls calls = new CudnnCalls(
                binding,
                version,
                new LazyDependencies(context, cuda.major()),
                context.threads(CallThreads.UNLIMITED, STACK_BYTES));
        Cudnn cudnn = new CheckedCudnn(calls, cuda, context);
        if (cudnn.supportsCudaGraphs()) {
            context.feature("cuda-graphs");
        }
        if (cudnn.supports(DescriptorType.EXECUTION_PLAN)) {
            context.feature("plans");
        }
        context.provide(Cudnn.class, cudnn);
        context.check(() -> {
            TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 2, 2);
            try {
                cudnn.describe(new MatrixProduct(matrix, matrix)).close();
            } catch (NativeCallException e) {
                boolean lacksPart = e.status() == CudnnBinding.CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED;
                throw lacksPart && noTensorIr.isPresent() ? noTensorIr.get() : e;
            }
        });
    }

    /**
     * Opens a part that cuDNN 9.19 does not have, and without which 9.29 finishes no descriptor. Returns why it is
     * missing, for the check to throw if this release turns out to need it.
     */
    private static Optional<BackendUnavailableException> openTensorIr(BackendContext context) {
        try {
            context.openBeside(fileName("cudnn_engines_tensor_ir", 9)).keepMapped();
            return Optional.empty();
        } catch (BackendUnavailableException e) {
            return Optional.of(e);
        }
    }

    private static BackendUnavailableException mismatch(String message) {
        return new BackendUnavailableException(Finding.Code.VERSION_MISMATCH, message, INSTALL);
    }
}
