package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.backplane.api.GenerationStatus;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.module.DataType;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.nvidia.Program;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.cudart.CudartStandIn;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.TvmCompiler;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** TVM-FFI kernels and models on a GPU, with the real runtimes of TVM. The modules are those of {@code tvm/compile.py}. */
@SuppressWarnings("try") // A stall is only held.
class ModuleGpuTest extends WithKernels {
    private static final float[] VALUES = {1, 2, 3, 4, 5, 6, 7, 8};

    interface Queue {
        long stream(Stream stream, TensorView x);

        void copy(Stream stream, Object x, TensorView y);
    }

    private Path files;
    private Modules modules;
    private TensorDevice gpu;
    private Stream stream;
    private TensorView x;
    private TensorView y;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        Map<String, String> settings = new HashMap<>();
        if (CudaDriver.isReal()) {
            files = Checkout.root().resolve("tvm");
            settings.put(
                    "backplane.tvm-ffi.library", files.resolve("libtvm_ffi.so").toString());
            settings.put(
                    "backplane.tvm.library", files.resolve("libtvm_runtime.so").toString());
        } else {
            files = folder.resolve("tvm");
            TvmCompiler.run(Checkout.resources("nvidia").resolve("tvm/compile.py"), files, CudaDriver.headers());
            settings.put("backplane.library.path", TvmCompiler.runtimes());
            settings.put(
                    "backplane.cudart.library",
                    CudartStandIn.compile(folder, 13).toString());
            settings.put("backplane.modules.device", "cuda:1");
        }
        start(folder, settings, Modules.class);
        for (String artifact : List.of("nvidia-cudart", "module-api", "module-tvm-ffi")) {
            container.built("backplane-" + artifact);
        }
        modules = container.service(Modules.class);
        gpu = TensorDevice.cuda(CudaDriver.isReal() ? 0 : 1);
        device = cuda.device(gpu.id());
        // These kernels need nothing of the headers that TVM includes before them.
        modules.registerGlobal("tvm_callback_cuda_compile", given -> {
            String source = (String) given[0];
            String kernels = source.substring(source.indexOf("extern \"C\" __global__"));
            return nvrtc.compile(Program.of(kernels).withArchitecture("compute_75"))
                    .code();
        });
    }

    @AfterAll
    @Override
    protected void stop() throws Exception {
        if (container != null && !CudaDriver.isReal()) {
            // The CUDA runtime keeps the device's context for good, so only the rest of the usual check applies.
            container.close();
            assertThat(CudaDriver.call("standin_violations")).isZero();
        } else {
            super.stop();
        }
    }

    @BeforeEach
    void open() {
        stream = device.newStream();
        x = vector();
        y = vector();
        stream.copy(MemorySegment.ofArray(VALUES), x.buffer());
    }

    /** On the stand-in, every workspace, result, weight and device module must be given back. */
    @AfterEach
    void close() throws Exception {
        x.buffer().close();
        y.buffer().close();
        stream.close();
        modules.list().forEach(module -> modules.unload(module.name()));
        if (!CudaDriver.isReal()) {
            await(() -> CudaDriver.call("standin_live_objects") == 0);
            assertThat(CudaDriver.call("standin_violations")).isZero();
        }
    }

    private TensorView vector() {
        return TensorView.of(device.allocate((long) VALUES.length * Float.BYTES), ElementType.FLOAT32, VALUES.length);
    }

    private KernelModule load(String file) {
        modules.load("m", files.resolve(file));
        return modules.module("m");
    }

    private float[] read(TensorView view) {
        float[] values = new float[(int) (view.buffer().byteSize() / Float.BYTES)];
        stream.copy(view.buffer(), MemorySegment.ofArray(values));
        return values;
    }

    private static float[] times(float factor) {
        float[] product = VALUES.clone();
        for (int i = 0; i < product.length; i++) {
            product[i] *= factor;
        }
        return product;
    }

    private GenerationStatus.State firstGeneration() {
        return modules.status("m").generations().getFirst().state();
    }

    /** Nothing announces a release in the background, so this polls until the test's own time limit. */
    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(2);
        }
    }

    @Test
    void aKernelRunsWithItsStreamAndDeviceCurrent() throws Exception {
        try (KernelModule module = load("queue.so");
                KernelFunction current = module.function("stream");
                Load load =
                        new Load(1, () -> assertThat(current.callOn(stream, x)).isEqualTo(stream.unsafeHandle()))) {
            load.awaitCalls(20);
            module.bind(Queue.class).stream(stream, x);

            assertThat(modules.currentStream(gpu)).isZero();
        }
    }

    @Test
    void anOffsetIsFoldedIntoThePointer() {
        MemorySegment start = MemorySegment.ofAddress(x.buffer().unsafeAddress());
        Tensor tail = Tensor.unsafeOf(start, 24, TensorLayout.contiguous(DataType.FLOAT32, Shape.of(2)), gpu, () -> {});
        try (KernelModule module = load("queue.so");
                Buffer slice = y.buffer().slice(8, 8)) {
            TensorView two = TensorView.of(slice, ElementType.FLOAT32, 2);
            module.bind(Queue.class).copy(stream, tail, two);

            assertThat(read(two)).containsExactly(7, 8);
        }
    }

    @Test
    void aSwapAndACloseWaitForQueuedWork() throws Exception {
        try (KernelModule module = load("queue.so")) {
            Background<?> closing;
            try (AutoCloseable _ = CudaDriver.stall(stream)) {
                module.bind(Queue.class).copy(stream, x, y);
                modules.load("m", files.resolve("queue.so"));
                closing = Background.run(x.buffer()::close).inside("PendingWork");

                assertThat(firstGeneration()).isEqualTo(DRAINING);
            }

            closing.result();
            assertThat(read(y)).containsExactly(VALUES);
            await(() -> firstGeneration() != DRAINING);
        }
    }

    @Test
    void aTensorThatAKernelMakesLastsUntilTheWorkOnItIsDone() throws Exception {
        try (KernelModule module = load("queue.so");
                KernelFunction clone = module.function("clone")) {
            try (AutoCloseable _ = CudaDriver.stall(stream);
                    Tensor made = (Tensor) clone.callOn(stream, x)) {
                assertThat(made.device()).isEqualTo(gpu);
                module.bind(Queue.class).copy(stream, made, y);
                clone.launch(stream, x);
            }

            assertThat(read(y)).containsExactly(VALUES);
        }
    }

    @Test
    void aKernelFromTvmIsOrderedOnItsStreamAndOutlastsASwap() throws Exception {
        try (KernelModule module = load("kernel.so");
                KernelFunction multiply = module.function("multiply_twice")) {
            multiply.launch(stream, x, x, y); // A real driver may wait for the device as it loads the code.
            try (AutoCloseable _ = CudaDriver.stall(stream)) {
                multiply.launch(stream, y, x, y);
                modules.load("m", files.resolve("kernel.so"));

                assertThat(firstGeneration()).isEqualTo(DRAINING);
            }

            assertThat(read(y)).containsExactly(1, 32, 243, 1024, 3125, 7776, 16807, 32768);
            await(() -> firstGeneration() == UNLOADED);
        }
    }

    @Test
    void aModelTakesTheHostsTensorsOrAStreamsBuffers() {
        try (KernelModule module = load("model-2.so");
                KernelFunction main = module.function("main");
                Tensor onHost = (Tensor) main.call(Tensor.copyOf(VALUES));
                Tensor onDevice = (Tensor) main.callOn(stream, x)) {
            onDevice.copyTo(y.buffer(), stream);

            assertThat(modules.status("m").device()).contains(gpu);
            assertThat(onHost.toFloats()).containsExactly(times(4));
            assertThat(onDevice.device()).isEqualTo(gpu);
            assertThat(read(y)).containsExactly(times(4));
            assertThatThrownBy(() -> main.call(Tensor.allocate(DataType.FLOAT32, 3)))
                    .hasMessageContaining("parameter x takes float32[8]");
        }
    }

    @Test
    void aModelIsSwappedUnderLoad() throws Exception {
        Tensor input = Tensor.copyOf(VALUES);
        try (KernelModule module = load("model-2.so");
                KernelFunction main = module.function("main");
                Load load = new Load(2, () -> {
                    float[] got = ((Tensor) main.call(input)).toFloats();
                    assertThat(List.of(times(4), times(9))).anyMatch(answer -> Arrays.equals(answer, got));
                })) {
            for (int swap = 1; swap <= 6; swap++) {
                int weight = 2 + swap % 2;
                modules.load("m", files.resolve("model-" + weight + ".so"));
                assertThat(((Tensor) main.call(input)).toFloats()).containsExactly(times(weight * weight));
                load.awaitCalls(4);
            }
        }
    }
}
