package org.backplane.nvidia.spi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.backplane.api.LibraryVersion;

/** NVIDIA's packages on PyPI, each of which has one name for CUDA 12 and another for 13. */
public enum CudaWheel {
    NVRTC("nvidia-cuda-nvrtc-cu12", "nvidia-cuda-nvrtc", "cuda_nvrtc"),
    RUNTIME("nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime", "cuda_runtime"),
    CCCL("nvidia-cuda-cccl-cu12", "nvidia-cuda-cccl", "cuda_cccl"),
    CRT("nvidia-cuda-nvcc-cu12", "nvidia-cuda-crt", "cuda_nvcc"),
    CURAND("nvidia-curand-cu12", "nvidia-curand", "curand"),
    CUBLAS("nvidia-cublas-cu12", "nvidia-cublas", "cublas"),
    CUDNN("nvidia-cudnn-cu12", "nvidia-cudnn-cu13", "cudnn"),
    NCCL("nvidia-nccl-cu12", "nvidia-nccl-cu13", "nccl");

    private static final int FIRST_DRIVER_FOR_13 = 580;

    /** Reading this loads no library, and works in a container too. */
    private static final Path DRIVER_RELEASE = Path.of("/sys/module/nvidia/version");

    private final String for12;
    private final String for13;
    private final String folder;

    CudaWheel(String for12, String for13, String folder) {
        this.for12 = for12;
        this.for13 = for13;
        this.folder = folder;
    }

    public String nameFor(int cudaMajor) {
        return cudaMajor <= 12 ? for12 : for13;
    }

    /** Returns its folder below {@code site-packages/nvidia}. The toolkit's wheels for CUDA 13 share {@code cu13} instead. */
    String folder() {
        return folder;
    }

    /** Returns the command that installs the build which this host's driver can run, or both if the driver is unknown. */
    public String pipInstall() {
        return pipInstall(DRIVER_RELEASE);
    }

    /** As {@link #pipInstall}, for a release that is installed and too old. */
    public String pipUpgrade() {
        return pipInstall().replace("pip install", "pip install --upgrade");
    }

    String pipInstall(Path driverRelease) {
        try {
            int release = new LibraryVersion(Files.readString(driverRelease).strip()).major();
            return "pip install " + (release >= FIRST_DRIVER_FOR_13 ? for13 : for12);
        } catch (IOException noDriver) {
            return "pip install %s, or %s for a driver older than %d".formatted(for13, for12, FIRST_DRIVER_FOR_13);
        }
    }
}
