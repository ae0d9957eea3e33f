package org.backplane.tests.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.api.NativeCallException;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Container;
import org.backplane.testkit.Pause;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.backplane.tests.cuda.control.DriverControl;
import org.backplane.tests.cuda.control.backend.ControlProvider;
import org.backplane.tests.cudart.CudartStandIn;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The stand-ins of the driver, the runtime and cuDNN in one worker, and the real NVRTC in another. */
class IsolatedCudaTest extends AcceleratorSuite {
    private static final Program SAXPY = Program.of("""
            extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) y[i] += a * x[i];
            }
            """);

    private Container container;
    private DriverControl control;
    private KernelManager kernels;
    private Device device;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        container = CudaDriver.start(
                folder,
                Map.of(
                        "backplane.isolate", "cuda,nvrtc",
                        "backplane.cuda.library", CudaDriver.standIn().toString(),
                        "backplane.nvrtc.library",
                                Needs.wheel("nvidia-cuda-nvrtc").toString(),
                        "backplane.kernels.include", CudaDriver.headers().toString(),
                        "backplane.cudart.library",
                                CudartStandIn.compile(folder.resolve("cudart"), 13)
                                        .toString(),
                        "backplane.cudnn.library",
                                CudnnLibraries.standIn(folder.resolve("cudnn")).toString()),
                Cudnn.class,
                CudaRuntime.class,
                DriverControl.class);
        for (String backend : List.of("nvrtc", "kernels", "cudart", "cudnn")) {
            container.built("backplane-nvidia-" + backend);
        }
        container.start(new BundleBuilder("control")
                .exporting(DriverControl.class)
                .containing(ControlProvider.class)
                .build());
        container.resolver().awaitBackends();
        control = container.service(DriverControl.class);
        kernels = container.service(KernelManager.class);
        device = accelerator().device(0);
    }

    @AfterEach
    void theDriverWasNotMisused() {
        assertThat(control.violations()).isZero();
    }

    @AfterAll
    void stop() throws Exception {
        container.close();
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Override
    protected Accelerator accelerator() {
        return container.service(Accelerator.class);
    }

    @Override
    protected boolean isIsolated() {
        return true;
    }

    @Override
    protected AutoCloseable stall(Stream stream) throws Exception {
        Pause pause = new Pause();
        control.enqueue(stream, pause);
        pause.awaitReached();
        return pause::release;
    }

    private static Buffer upload(Stream stream, float... values) {
        Buffer buffer = stream.device().allocate((long) Float.BYTES * values.length);
        stream.copy(MemorySegment.ofArray(values), buffer);
        return buffer;
    }

    private static float[] download(Stream stream, Buffer buffer) {
        float[] values = new float[(int) buffer.byteSize() / Float.BYTES];
        stream.copy(buffer, MemorySegment.ofArray(values));
        return values;
    }

    private void assertSaxpyWorks() {
        try (Stream stream = device.newStream();
                Buffer x = upload(stream, 1, 2);
                Buffer y = upload(stream, 10, 20)) {
            KernelLaunch launch = KernelLaunch.of(1, 2).withArguments(2f, x, y, 2);
            kernels.launch("saxpy", stream, launch);
            try (Graph graph = container
                            .service(Cuda.class)
                            .capture(device, work -> kernels.launch("saxpy", work, launch));
                    ExecutableGraph executable = graph.instantiate()) {
                executable.launch(stream);
            }
            assertThat(download(stream, y)).containsExactly(14, 28);
        }
    }

    @Test
    void aStickyErrorIsFollowedByAWorkingDeviceWithItsKernels() {
        kernels.compile("saxpy", "saxpy", SAXPY, device);
        assertSaxpyWorks();
        Stream stream = device.newStream();

        control.fault(700);

        assertThatThrownBy(stream::synchronize)
                .isInstanceOfSatisfying(
                        NativeCallException.class, e -> assertThat(e.status()).isEqualTo(700))
                .hasMessageContaining("the worker is replaced");
        assertThatThrownBy(stream::isIdle).isInstanceOf(BackendRetiredException.class);
        assertSaxpyWorks();
    }

    @Test
    void cudnnAndTheRuntimeWorkOnTheDriversObjects() {
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 2, 2);
        try (Stream stream = device.newStream();
                Buffer left = upload(stream, 1, 2, 3, 4);
                Buffer result = device.allocate(left.byteSize())) {
            container.service(Cudnn.class).multiply(stream, new MatrixProduct(matrix, matrix), left, left, result);
            assertThat(download(stream, result)).containsExactly(7, 10, 15, 22);
            assertThatThrownBy(left::unsafeAddress).hasMessageContaining("backplane.isolate");
        }
        CudaRuntime runtime = container.service(CudaRuntime.class);
        assertThat(accelerator().device(1).call(runtime::currentDevice)).isEqualTo(1);
    }

    @Test
    void aSourceThatOverflowsTheCompilersStackFailsOneCompile() {
        Nvrtc nvrtc = container.service(Nvrtc.class);

        assertThatThrownBy(() -> nvrtc.compile(Program.of("int x = " + "!".repeat(3_000_000) + "1;")))
                .isExactlyInstanceOf(BackplaneException.class)
                .hasMessageContainingAll("the worker of nvrtc", "SIGSEGV");

        assertThat(nvrtc.compile(SAXPY).code()).isNotEmpty();
        assertThatThrownBy(() -> nvrtc.compile(Program.of("nonsense")))
                .isInstanceOfSatisfying(
                        CompileException.class, e -> assertThat(e.log()).contains("error"));
    }
}
