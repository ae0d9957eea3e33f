package org.backplane.benchmarks.gpu;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.DoubleStream;
import org.backplane.api.BackendStatus;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;

/** Starts the NVIDIA backends in Felix, and measures the disk cache and, where there is a driver, launches. */
public final class GpuBench {
    static final String SAXPY = """
            extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) y[i] += a * x[i];
            }
            """;

    private static final int PROGRAMS = 21;

    private GpuBench() {}

    /** Takes an empty folder, and the library built from {@code launch_loop.c}. */
    public static void main(String[] arguments) throws Exception {
        try (Container container =
                new Container(Path.of(arguments[0]), Map.of(), Accelerator.class, Submission.class, Cuda.class)) {
            for (String bundle : List.of("device-api", "nvidia-api", "nvidia-cuda", "nvidia-nvrtc", "nvidia-kernels")) {
                container.built("backplane-" + bundle);
            }
            KernelManager kernels = container.service(KernelManager.class);
            System.out.println(diskCache(kernels));
            if (container.resolver().awaitBackend(Cuda.BACKEND).state() == BackendStatus.State.AVAILABLE) {
                Cuda cuda = container.service(Cuda.class);
                Program program = Program.of(SAXPY);
                kernels.compile("saxpy", "saxpy", program, cuda.device(0));
                byte[] code = kernels.build(program.withArchitecture("compute_75"))
                        .program()
                        .code();
                System.out.println(cuda.device(0).properties().name() + ", CUDA " + cuda.driverVersion());
                System.out.println(LaunchBench.run(cuda, code, Optional.of(kernels), Path.of(arguments[1])));
            } else {
                System.out.println("Launches are not measured: see backend:info cuda");
            }
        }
    }

    /** Each program is new, since NVRTC has a cache of its own in the driver. */
    private static String diskCache(KernelManager kernels) {
        double[] compiles = new double[PROGRAMS];
        double[] hits = new double[PROGRAMS];
        for (int i = 0; i < PROGRAMS; i++) {
            Program program = Program.of(SAXPY + "__device__ long long unique = " + System.nanoTime() + ";")
                    .withArchitecture("sm_90");
            compiles[i] = milliseconds(kernels, program, false);
            hits[i] = milliseconds(kernels, program, true);
        }
        return "Compiling SAXPY %.1f ms, from the disk cache %.2f ms: %.0f x faster (at least 20)%n"
                .formatted(median(compiles), median(hits), median(compiles) / median(hits));
    }

    private static double milliseconds(KernelManager kernels, Program program, boolean cached) {
        long start = System.nanoTime();
        if (kernels.build(program).cached() != cached) {
            throw new IllegalStateException("the disk cache " + (cached ? "missed" : "had a new program"));
        }
        return (System.nanoTime() - start) / 1e6;
    }

    static double median(double[] values) {
        return quantile(values, 0.5);
    }

    static double quantile(double[] values, double share) {
        return DoubleStream.of(values).sorted().toArray()[(int) (share * (values.length - 1))];
    }
}
