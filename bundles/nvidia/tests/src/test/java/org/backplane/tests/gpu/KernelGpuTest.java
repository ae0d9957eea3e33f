package org.backplane.tests.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.Kernel;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Modules, launches and the kernel manager. */
class KernelGpuTest extends WithKernels {
    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        start(folder, Map.of());
    }

    @Test
    void aCompiledSaxpyAgreesWithTheCpuOnEveryDevice() {
        assertThat(kernels.isEnabled()).isTrue();
        assertThat(kernels.isCompiled("everywhere", device)).isFalse();
        kernels.compile("everywhere", "saxpy", SAXPY, "saxpy.cu");

        for (Device each : cuda.devices()) {
            try (Vectors vectors = new Vectors(each)) {
                assertThat(kernels.isCompiled("everywhere", each)).isTrue();
                kernels.launch("everywhere", vectors.stream, vectors.launch());
                kernels.setCacheConfig("everywhere", CacheConfig.PREFER_L1);
                kernels.launch("everywhere", vectors.stream, vectors.launch());
                vectors.assertLaunched(2);
            }
        }
    }

    @Test
    void findsTheCudaHeadersAndInstantiatesTemplates() {
        kernels.compile("typed", "saxpy<float>", """
                #include <cuda_fp16.h>
                template <class T> __global__ void saxpy(T a, const T* x, T* y, int n) {
                    int i = blockIdx.x * blockDim.x + threadIdx.x;
                    if (i < n) y[i] += a * x[i] * __half2float(__float2half(1));
                }""", "typed.cu");

        try (Vectors vectors = new Vectors(device)) {
            kernels.launch("typed", vectors.stream, vectors.launch());
            vectors.assertLaunched(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "compute"})
    void existingCodeBecomesAKernel(String kind) {
        byte[] code = code(SAXPY, kind);
        try (Vectors vectors = new Vectors(device)) {
            CudaFunction function;
            try (Kernel kernel = kernels.newKernel(code, "saxpy")) {
                Arrays.fill(code, (byte) 0);
                function = kernel.function(device);
                kernel.launch(vectors.stream, vectors.launch());
                function.launch(vectors.stream, vectors.launch());

                assertThat(kernel.function(device)).isEqualTo(function);
                assertThat(function.unsafeHandle()).isNotZero();
            }

            vectors.assertLaunched(2);
            assertThatThrownBy(() -> function.launch(vectors.stream, vectors.launch()))
                    .hasMessageContaining("closed");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "compute"})
    void passesArgumentsOfEverySize(String kind) {
        try (CudaModule module = cuda.load(device, code(MIXED, kind));
                Stream stream = device.newStream();
                Buffer sum = device.allocate(Double.BYTES)) {
            module.function("nothing").launch(stream, KernelLaunch.of(1, 1));
            module.function("mixed").launch(stream, mixedLaunch(sum));

            assertThat(module.function("mixed").parameterSizes()).containsExactly(8, 1, 1, 2, 4, 8, 4, 8, 12);
            // By name, since the GPU kit can be tried on the stand-in too.
            if (!device.properties().name().startsWith("Stand-in")) {
                double[] result = new double[1];
                stream.copy(sum, MemorySegment.ofArray(result));
                assertThat(result).containsExactly(55);
            } else {
                assertThat(CudaDriver.lastLaunch())
                        .endsWith(
                                " 01 02 0300 04000000 0500000000000000 0000c040 0000000000001c40 08000000090000000a000000");
            }
        }
    }

    @Test
    void wrongLaunchesAreExplainedAndHarmNothing() {
        kernels.compile("checked", "saxpy", SAXPY, "saxpy.cu");
        try (Vectors vectors = new Vectors(device)) {
            KernelLaunch right = vectors.launch();
            Map<String, KernelLaunch> wrong = Map.of(
                    "saxpy takes 4 arguments and got 1", right.withArguments(1f),
                    "parameter 0 of saxpy has 4 bytes, and the double passed for it has 8",
                            right.withArguments(1d, vectors.x, vectors.y, 1),
                    "parameter 3 of saxpy has 4 bytes, and the Buffer",
                            right.withArguments(1f, vectors.x, vectors.y, vectors.y),
                    "block 1025 x 1 x 1", new KernelLaunch(right.grid(), new Dim3(1025, 1, 1), 0, right.arguments()),
                    "1048576 bytes of shared memory", right.withSharedMemory(1 << 20));

            wrong.forEach((text, launch) -> assertThatThrownBy(() -> kernels.launch("checked", vectors.stream, launch))
                    .hasMessageContaining(text));
            assertThatThrownBy(() -> kernels.launch("chekced", vectors.stream, right))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessage("no kernel has the label 'chekced'; did you mean checked?");
            assertThatThrownBy(() -> right.withArguments("text")).hasMessageContaining("argument 0 is a String");
            kernels.launch("checked", vectors.stream, right.withSharedMemory(60 << 10));
            vectors.assertLaunched(1);
        }
    }

    @Test
    void badCodeIsRefused() {
        byte[] cubin = code(SAXPY, "sm");
        for (int length = 0; length < cubin.length; length += 13) {
            byte[] cut = Arrays.copyOf(cubin, length);
            assertThatThrownBy(() -> cuda.load(device, cut)).isInstanceOf(IllegalArgumentException.class);
        }
        byte[] fatbin = HexFormat.of().parseHex("50ed55ba01001000ffff000000000000");

        assertThatThrownBy(() -> cuda.load(device, fatbin)).hasMessageContaining("fatbin is damaged or cut short");
        assertThatThrownBy(() -> cuda.load(device, SAXPY.getBytes(UTF_8))).hasMessageContaining("neither PTX");
        assertThatThrownBy(() -> cuda.load(device, ".version 8.0\nnonsense".getBytes(UTF_8)))
                .isInstanceOf(NativeCallException.class)
                .hasMessageContainingAll("CUDA_ERROR_INVALID_PTX", "ptxas");
        try (CudaModule module = cuda.load(device, cubin)) {
            assertThatThrownBy(() -> module.function("daxpy")).hasMessageContaining("no kernel named 'daxpy'");
        }
    }

    @Test
    void loadsCubinsWithEveryKindOfMemoryAndPtxAsEditorsSaveIt() {
        String source = """
                __device__ float big[1 << 20];
                __constant__ int table[4] = {1, 2, 3, 4};
                extern "C" __global__ void all(int i) {
                    __shared__ float tile[8192];
                    tile[threadIdx.x] = big[i];
                    __syncthreads();
                    big[threadIdx.x] = tile[table[i]];
                }""";
        String ptx = "\uFEFF" + new String(code(source, "compute"), UTF_8).replace("\n", "\r\n") + "\0";

        for (byte[] code : List.of(code(source, "sm"), ptx.getBytes(UTF_8))) {
            try (CudaModule module = cuda.load(device, code)) {
                assertThat(module.parameterSizes("all")).containsExactly(4);
            }
        }
    }

    @Test
    void aModuleIsNotUnloadedUnderItsLaunch() throws Exception {
        try (Vectors vectors = new Vectors(device)) {
            CudaModule module = cuda.load(device, code(SAXPY, "sm"));
            CudaFunction saxpy = module.function("saxpy");
            Background<?> closing;
            try (var _ = CudaDriver.stall(vectors.stream)) {
                saxpy.launch(vectors.stream, vectors.launch());
                closing = Background.run(module::close).inside("StreamSynchronizer");
            }
            closing.result();

            vectors.assertLaunched(1);
        }
    }

    @Test
    void oneLabelCompilesOnceForAllWhoAsk() throws Exception {
        Program program = Program.of(SAXPY + "// shared by eight");
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Boolean>> compiled =
                    threads.invokeAll(Collections.nCopies(8, () -> kernels.compile("once", "saxpy", program, device)));

            assertThat(compiled.stream().filter(Future::resultNow)).hasSize(1);
        }
    }

    @Test
    void changedSourceReplacesAKernelAndFailsNoLaunch() throws Exception {
        IntFunction<Program> version = number -> Program.of(SAXPY.replace("saxpy", "saxpy" + number));
        kernels.compile("changing", "saxpy0", version.apply(0), device);
        AtomicInteger launches = new AtomicInteger();
        try (Vectors vectors = new Vectors(device)) {
            KernelLaunch launch = vectors.launch();
            try (Load load = new Load(1, () -> {
                kernels.launch("changing", vectors.stream, launch);
                launches.incrementAndGet();
                vectors.stream.synchronize();
            })) {
                for (int i = 1; i <= 20; i++) {
                    load.awaitCalls(2);
                    kernels.compile("changing", "saxpy" + i % 2, version.apply(i % 2), device);
                }
                assertThatThrownBy(() -> kernels.compile("changing", "saxpy", Program.of("nonsense")))
                        .isInstanceOf(CompileException.class);
                assertThatThrownBy(() -> kernels.compile("changing", "&v", Program.of("__device__ int v;"), device))
                        .hasMessageContaining("no kernel named");
                load.awaitCalls(2);
            }
            vectors.assertLaunched(launches.get());

            kernels.compile("changing", "nothing", Program.of(MIXED), device);
            assertThatThrownBy(() -> kernels.launch("changing", vectors.stream, launch))
                    .hasMessageContaining("nothing takes 0 arguments");
        }
    }

    @Test
    void kernelsOutliveAReloadAndUpdatesOfTheBundlesBelow() throws Exception {
        kernels.compile("lasting", "saxpy", SAXPY, "saxpy.cu");
        Vectors old = new Vectors(device);
        kernels.launch("lasting", old.stream, old.launch());
        container.resolver().reload("kernels");
        container.built("backplane-nvidia-nvrtc").update();
        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(() -> kernels.launch("lasting", old.stream, old.launch()))
                .isInstanceOf(BackendRetiredException.class);
        try (Vectors vectors = new Vectors(device)) {
            kernels.launch("lasting", vectors.stream, vectors.launch());
            vectors.assertLaunched(1);

            container.built("backplane-nvidia-kernels").update();
            container.resolver().awaitBackend("kernels");
            assertThat(kernels.compile("lasting", "saxpy", SAXPY, "saxpy.cu"))
                    .as("NVRTC ran")
                    .isFalse();
            kernels.launch("lasting", vectors.stream, vectors.launch());
            vectors.assertLaunched(2);
        }
    }

    @Test
    void theExampleGetsItsResult() throws Exception {
        Path jar = Checkout.root().resolve("examples/saxpy/target/backplane-example-saxpy-1.0.0-SNAPSHOT.jar");
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream out = System.out;
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            container.start(Files.readAllBytes(jar)).uninstall();
        } finally {
            System.setOut(out);
        }

        assertThat(printed.toString(UTF_8)).isEqualTo("2x + x = [3.0, 6.0, 9.0, 12.0], as expected\n");
    }
}
