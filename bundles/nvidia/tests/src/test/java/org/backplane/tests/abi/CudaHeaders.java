package org.backplane.tests.abi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.backplane.tests.support.Needs;

/** The headers of CUDA 12.9 and 13.0, from NVIDIA's wheels. */
public final class CudaHeaders {
    private CudaHeaders() {}

    /** Returns the folders that hold {@code cuda.h}, {@code cuda_runtime_api.h}, {@code nvrtc.h} and what they include. */
    public static List<Path> folders(int major) throws IOException {
        return major == 12
                ? List.of(
                        Needs.wheel("nvidia-cuda-runtime-cu12").resolve("nvidia/cuda_runtime/include"),
                        Needs.wheel("nvidia-cuda-nvcc-cu12").resolve("nvidia/cuda_nvcc/include"),
                        Needs.wheel("nvidia-cuda-nvrtc-cu12").resolve("nvidia/cuda_nvrtc/include"))
                : List.of(
                        Needs.wheel("nvidia-cuda-runtime").resolve("nvidia/cu13/include"),
                        Needs.wheel("nvidia-cuda-crt").resolve("nvidia/cu13/include"),
                        Needs.wheel("nvidia-cuda-nvrtc").resolve("nvidia/cu13/include"));
    }
}
