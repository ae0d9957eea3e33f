package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.assertj.core.data.Offset;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;

/** The base of tests that compile with the real NVRTC, and launch on the {@link CudaDriver}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class WithKernels {
    protected static final String SAXPY = """
            extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) y[i] += a * x[i];
            }
            """;

    /** A parameter of each size. It stores their sum. */
    protected static final String MIXED = """
            struct Three { int v[3]; };
            extern "C" __global__ void mixed(double* sum, bool z, char b, short s, int i, long long l, float f, double d, Three t) {
                *sum = z + b + s + i + l + (double) f + d + t.v[0] + t.v[1] + t.v[2];
            }
            extern "C" __global__ void nothing() {}
            """;

    protected Container container;
    protected Cuda cuda;
    protected Nvrtc nvrtc;
    protected KernelManager kernels;
    protected Device device;

    protected void start(Path folder, Map<String, String> settings, Class<?>... sharedPackages) throws Exception {
        Map<String, String> all = new HashMap<>(settings);
        if (!CudaDriver.isReal()) {
            all.put("backplane.nvrtc.library", Needs.wheel("nvidia-cuda-nvrtc").toString());
            all.put("backplane.kernels.include", CudaDriver.headers().toString());
        }
        container = CudaDriver.start(folder, all, sharedPackages);
        container.built("backplane-nvidia-nvrtc");
        container.built("backplane-nvidia-kernels");
        cuda = container.service(Cuda.class);
        nvrtc = container.service(Nvrtc.class);
        kernels = container.service(KernelManager.class);
        device = cuda.device(0);
    }

    @AfterAll
    protected void stop() throws Exception {
        CudaDriver.stop(container);
    }

    /** Compiles for device 0: {@code sm} for a cubin, {@code compute} for PTX. */
    protected byte[] code(String source, String kind) {
        return nvrtc.compile(Program.of(source).withArchitecture(kind + "_" + cuda.architecture(device)))
                .code();
    }

    protected static KernelLaunch mixedLaunch(Buffer sum) {
        return KernelLaunch.of(1, 1)
                .withArguments(
                        sum, true, (byte) 2, (short) 3, 4, 5L, 6f, 7d, MemorySegment.ofArray(new int[] {8, 9, 10}));
    }

    /** Random vectors on a device, and what the CPU makes of them. */
    protected static final class Vectors implements AutoCloseable {
        private static final int SIZE = 10_007;
        private static final float A = 1.5f;

        public final Stream stream;
        public final Buffer x;
        public final Buffer y;
        private final float[] hostX = new float[SIZE];
        private final float[] hostY = new float[SIZE];

        public Vectors(Device device) {
            Random random = new Random(5);
            for (int i = 0; i < SIZE; i++) {
                hostX[i] = random.nextFloat(-1, 1);
                hostY[i] = random.nextFloat(-1, 1);
            }
            stream = device.newStream();
            x = device.allocate((long) SIZE * Float.BYTES);
            y = device.allocate(x.byteSize());
            stream.copy(MemorySegment.ofArray(hostX), x);
            stream.copy(MemorySegment.ofArray(hostY), y);
        }

        public KernelLaunch launch() {
            return KernelLaunch.of(Math.ceilDiv(SIZE, 256), 256).withArguments(A, x, y, SIZE);
        }

        public void assertLaunched(int times) {
            float[] expected = new float[SIZE];
            float[] actual = new float[SIZE];
            for (int i = 0; i < SIZE; i++) {
                expected[i] = hostY[i] + times * A * hostX[i];
            }
            stream.copy(y, MemorySegment.ofArray(actual));
            assertThat(actual).containsExactly(expected, Offset.offset(1e-5f * times * times));
        }

        @Override
        public void close() {
            x.close();
            y.close();
            stream.close();
        }
    }
}
