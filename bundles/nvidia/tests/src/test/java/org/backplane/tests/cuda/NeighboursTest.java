package org.backplane.tests.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.GenerationStatus;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.Addresses;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.testkit.Background;
import org.backplane.testkit.Container;
import org.backplane.tests.cudart.CudartStandIn;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the backends on one driver owe to each other, and to other libraries in the process. It runs on stand-ins. */
class NeighboursTest {
    private static Container container;
    private static Path cudart;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        cudart = CudartStandIn.compile(folder, 13);
        Map<String, String> settings = Map.of(
                "backplane.cudnn.library",
                        CudnnLibraries.standIn(folder.resolve("cudnn")).toString(),
                "backplane.cudart.library", cudart.toString(),
                "backplane.swap.drain", "1h");
        container = CudaDriver.start(folder, settings, Cudnn.class, CudaRuntime.class);
        container.built(CudnnLibraries.BUNDLE);
        container.built("backplane-nvidia-cudart");
    }

    @AfterAll
    static void stop() throws Exception {
        CudaDriver.stop(container);
    }

    @Test
    void aGraphThatKeepsAPlanDelaysNoUpdateAndStillRuns() throws Exception {
        Cuda cuda = container.service(Cuda.class);
        Cudnn cudnn = container.service(Cudnn.class);
        Device device = cuda.device(0);
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 2, 2);
        float[] square = new float[4];
        try (Stream stream = device.newStream();
                Buffer input = device.allocate(matrix.byteSize());
                Buffer result = device.allocate(matrix.byteSize());
                CudnnHandle handle = cudnn.newHandle(device);
                Descriptor plan = cudnn.plan(handle, new MatrixProduct(matrix, matrix));
                Buffer workspace = device.allocate(plan.get(Attributes.EXECUTION_PLAN_WORKSPACE_SIZE));
                Graph graph = cuda.capture(
                        device,
                        work -> handle.execute(
                                work, plan, VariantPack.of(input, input, result).withWorkspace(workspace)));
                ExecutableGraph executable = graph.instantiate()) {
            container.built(CudnnLibraries.BUNDLE).update();

            assertThatThrownBy(plan::type).isInstanceOf(BackendRetiredException.class);
            assertThat(container.resolver().awaitBackend("cudnn").generations())
                    .extracting(GenerationStatus::state)
                    .containsExactly(GenerationStatus.State.DRAINING, GenerationStatus.State.SERVING);
            stream.copy(MemorySegment.ofArray(new float[] {1, 2, 3, 4}), input);
            executable.launch(stream);
            stream.copy(result, MemorySegment.ofArray(square));
        }
        assertThat(square).containsExactly(7, 10, 15, 22);
        assertThat(CudnnLibraries.count("standin_cudnn_live")).isZero();
        assertThat(CudnnLibraries.count("standin_cudnn_violations")).isZero();
    }

    @Test
    void whatOnlyAGraphKeepsIsReleasedInsideAnUpdateOfTheDriversBundle() throws Exception {
        Cuda cuda = container.service(Cuda.class);
        Cudnn cudnn = container.service(Cudnn.class);
        Device device = cuda.device(0);
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 2, 2);
        AtomicLong context = new AtomicLong();
        Graph graph;
        try (CudnnHandle handle = cudnn.newHandle(device);
                Descriptor plan = cudnn.plan(handle, new MatrixProduct(matrix, matrix));
                Buffer lent = Addresses.unsafeLend(
                        device, 0, 0, () -> context.set(device.call(CudaDriver::currentContext)))) {
            graph = cuda.newGraph(device);
            graph.unsafeEdit(List.of(plan, lent), _ -> {});
        }

        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(graph::nodes).isInstanceOf(BackendRetiredException.class);
        assertThat(context.get()).as("the context that a release ran in").isNotZero();
        assertThat(CudnnLibraries.count("standin_cudnn_live")).isZero();
    }

    @Test
    void aSubmissionReachesItsDeviceWhileAnUpdateWaitsForIt() throws Exception {
        Device device = container.service(Cuda.class).device(0);
        Background<?> update;
        try (Stream stream = device.newStream();
                Submission work = Submission.on(stream, device)) {
            update = Background.run(container.built("backplane-nvidia-cuda")::update)
                    .waiting();

            assertThat(work.call(CudaDriver::currentContext)).isNotZero();
        }
        update.result();
    }

    @Test
    void aFailureOfTheRuntimeIsNotLeftForTheNextLibraryToFind() throws Throwable {
        CudaRuntime runtime = container.service(CudaRuntime.class);
        assertThatThrownBy(() -> runtime.deviceProperties(99)).hasMessageContaining("cudaErrorInvalidDevice");

        MemorySegment function = SymbolLookup.libraryLookup(cudart, Arena.global())
                .find("cudaGetLastError")
                .orElseThrow();
        assertThat((int) Linker.nativeLinker()
                        .downcallHandle(function, FunctionDescriptor.of(JAVA_INT))
                        .invokeExact())
                .isZero();
    }
}
