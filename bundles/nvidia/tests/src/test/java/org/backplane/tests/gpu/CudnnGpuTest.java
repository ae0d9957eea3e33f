package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.backplane.nvidia.dnn.DataType.FLOAT;
import static org.backplane.nvidia.dnn.DataType.HALF;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.backplane.tests.cudnn.HostTensor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** cuDNN's results beside the CPU's: on the host's own libraries, or on the stand-ins. */
class CudnnGpuTest {
    /** Results reach about 10, where a half's steps are 0.008. A wrong index is off by about 1. */
    private static final double TOLERANCE = 0.03;

    /** In the type and layout that the engines for CUDA graphs like best. */
    private static final MatrixProduct PRODUCT = new MatrixProduct(
            TensorLayout.of(HALF, 2, 64, 32), TensorLayout.of(HALF, 2, 48, 32).transposed());

    @TempDir
    static Path folder;

    private static Container container;
    private static Cudnn cudnn;
    private static Cuda cuda;
    private static Device device;

    /** The stand-in's objects that the backend has given up on purpose. */
    private static int lost;

    private final Random random = new Random(5);
    private final List<AutoCloseable> open = new ArrayList<>();
    private Stream stream;

    /** Random operands on the device, a buffer for the result, and what the CPU makes of them. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Case(TensorLayout layout, Buffer first, Buffer second, Buffer result, double[] expected) {}

    @BeforeAll
    static void start() throws Exception {
        Map<String, String> settings = CudaDriver.isReal()
                ? Map.of()
                : Map.of(
                        "backplane.cudnn.library",
                        CudnnLibraries.standIn(folder.resolve("cudnn")).toString());
        container = CudaDriver.start(folder, settings, Cudnn.class);
        container.built(CudnnLibraries.BUNDLE);
        cudnn = container.service(Cudnn.class);
        cuda = container.service(Cuda.class);
        device = cuda.devices().getLast();
        assertThat(cudnn.missingLibraries()).isEmpty();
    }

    @AfterAll
    static void stop() throws Exception {
        CudaDriver.stop(container);
    }

    @BeforeEach
    void makeStream() {
        stream = keep(device.newStream());
    }

    @AfterEach
    void closeAndFindNothingLeft() throws Exception {
        for (AutoCloseable each : open.reversed()) {
            each.close();
        }
        if (!CudaDriver.isReal()) {
            assertThat(CudnnLibraries.count("standin_cudnn_violations"))
                    .as("violations")
                    .isZero();
            assertThat(CudnnLibraries.count("standin_cudnn_live"))
                    .as("objects left")
                    .isEqualTo(lost);
        }
    }

    static List<Convolution> convolutions() {
        return List.of(
                Convolution.of(TensorLayout.of(FLOAT, 2, 3, 9, 7), TensorLayout.of(FLOAT, 4, 3, 3, 2))
                        .withPadding(1, 0)
                        .withStride(2, 1),
                Convolution.of(
                                TensorLayout.of(HALF, 2, 8, 8, 8).channelsLast(),
                                TensorLayout.of(HALF, 16, 8, 3, 3).channelsLast())
                        .withPadding(1),
                Convolution.of(TensorLayout.of(FLOAT, 1, 8, 8, 8), TensorLayout.of(FLOAT, 8, 4, 3, 3))
                        .withDilation(2),
                Convolution.of(TensorLayout.of(FLOAT, 1, 2, 4, 5, 6), TensorLayout.of(FLOAT, 3, 2, 2, 2, 2)));
    }

    @ParameterizedTest
    @MethodSource("convolutions")
    void convolves(Convolution convolution) {
        Case data = random(convolution);
        cudnn.convolve(stream, convolution, data.first(), data.second(), data.result());
        assertComputed(data);
    }

    static List<MatrixProduct> products() {
        return List.of(
                PRODUCT,
                new MatrixProduct(TensorLayout.of(FLOAT, 32, 24), TensorLayout.of(FLOAT, 24, 16)),
                new MatrixProduct(TensorLayout.of(FLOAT, 3, 5, 7), TensorLayout.of(FLOAT, 7, 9)));
    }

    @ParameterizedTest
    @MethodSource("products")
    void multipliesFromAVirtualThread(MatrixProduct product) throws Exception {
        Case data = random(product);
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            virtual.submit(() -> cudnn.multiply(stream, product, data.first(), data.second(), data.result()))
                    .get();
        }
        assertComputed(data);
    }

    static List<MatrixProduct> exactProducts() {
        TensorLayout left = TensorLayout.of(FLOAT, 5, 7);
        TensorLayout lefts = TensorLayout.of(FLOAT, 3, 5, 7);
        TensorLayout rights = TensorLayout.of(FLOAT, 3, 7, 9);
        return List.of(
                new MatrixProduct(left, TensorLayout.of(FLOAT, 7, 9)),
                new MatrixProduct(left, TensorLayout.of(FLOAT, 3, 9, 7).transposed()),
                new MatrixProduct(lefts, TensorLayout.of(FLOAT, 9, 7).transposed()),
                new MatrixProduct(left, rights),
                new MatrixProduct(lefts, rights));
    }

    /** TF32 keeps 10 bits, so it is off by about 0.001 here. */
    @ParameterizedTest
    @MethodSource("exactProducts")
    void withoutTensorCoresAProductKeepsEveryBitOfItsFloats(MatrixProduct product) {
        HostTensor left = HostTensor.randomFloats(product.left(), random);
        HostTensor right = HostTensor.randomFloats(product.right(), random);
        Buffer result = keep(device.allocate(product.result().byteSize()));
        Case data = new Case(
                product.result(),
                keep(left.upload(stream)),
                keep(right.upload(stream)),
                result,
                HostTensor.compute(product, left, right));
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, product, PlanOption.NO_TENSOR_CORES));

        handle.execute(stream, plan, pack(plan, data));

        assertThat(HostTensor.download(data.layout(), result, stream).values())
                .containsExactly(data.expected(), within(1e-5));
    }

    @Test
    void takesAndGivesTheSharedTensorTypes() {
        Case product = random(new MatrixProduct(TensorLayout.of(FLOAT, 8, 4), TensorLayout.of(FLOAT, 4, 16)));
        TensorView left = TensorView.of(product.first(), ElementType.FLOAT32, 8, 4);
        TensorView right = TensorView.of(product.second(), ElementType.FLOAT32, 4, 16);

        assertThat(cudnn.multiply(stream, left, right, product.result()))
                .isEqualTo(TensorView.of(product.result(), ElementType.FLOAT32, 8, 16));
        assertComputed(product);

        Convolution convolution = Convolution.of(
                        TensorDescriptor.of(ElementType.FLOAT32, 1, 2, 6, 6),
                        TensorDescriptor.of(ElementType.FLOAT32, 4, 2, 3, 3))
                .withPadding(1);
        Case image = random(convolution);
        TensorView input = TensorView.of(image.first(), ElementType.FLOAT32, 1, 2, 6, 6);
        TensorView filter = TensorView.of(image.second(), ElementType.FLOAT32, 4, 2, 3, 3);

        assertThat(cudnn.convolve(stream, convolution, input, filter, image.result())
                        .descriptor()
                        .shape())
                .containsExactly(1L, 4L, 6L, 6L);
        assertComputed(image);
        assertThatThrownBy(() -> cudnn.convolve(stream, convolution, filter, input, image.result()))
                .hasMessageContaining("was not made for float32[4, 2, 3, 3]");
    }

    @Test
    void onePlanRunsOnSeveralStreamsAndInACapture() {
        Convolution convolution = convolutions().getFirst();
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, convolution, PlanOption.NO_TENSOR_CORES, PlanOption.DETERMINISTIC));
        Case direct = random(convolution);
        Case captured = random(convolution);
        VariantPack pack = pack(plan, captured);
        Stream other = keep(device.newStream());

        handle.execute(other, plan, pack(plan, direct));
        assertThat(handle.unsafeStream()).isEqualTo(other.unsafeHandle());
        other.close();
        Graph graph = keep(cuda.capture(device, recording -> handle.execute(recording, plan, pack)));
        keep(graph.instantiate()).launch(stream);

        assertComputed(direct);
        assertComputed(captured);
    }

    @Test
    void populatesAndUpdatesAGraphThatOutlivesThePlan() {
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, PRODUCT, PlanOption.CUDA_GRAPH));
        Graph graph = keep(cuda.newGraph(device));
        Case before = random(PRODUCT);
        Case after = random(PRODUCT);
        VariantPack first = pack(plan, before);
        VariantPack second = pack(plan, after);
        assertThatThrownBy(() -> handle.update(graph, plan, first)).hasMessageContaining("populate it first");

        handle.populate(graph, plan, first);
        ExecutableGraph old = keep(graph.instantiate());
        assertThatThrownBy(() -> handle.populate(graph, plan, second)).hasMessageContaining("only an empty graph");
        Descriptor twin = keep(cudnn.plan(handle, PRODUCT, PlanOption.CUDA_GRAPH));
        assertThatThrownBy(() -> handle.update(graph, twin, second)).hasMessageContaining("not one that this plan");
        handle.update(graph, plan, second);
        plan.close();
        handle.close();
        keep(graph.instantiate()).launch(stream);
        old.launch(stream);

        assertComputed(after);
        assertComputed(before);
    }

    @Test
    void refusesBuffersThatDoNotFitThePlan() {
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, PRODUCT));
        Case data = random(PRODUCT);
        long bytes = data.result().byteSize();
        Buffer roomy = keep(device.allocate(bytes + 2));
        Consumer<Buffer> into =
                result -> handle.execute(stream, plan, VariantPack.of(data.first(), data.second(), result));

        assertThatThrownBy(() -> into.accept(roomy.slice(0, bytes - 1)))
                .isInstanceOf(IndexOutOfBoundsException.class)
                .hasMessageContaining("tensor 3 needs " + bytes + " bytes");
        assertThatThrownBy(() -> into.accept(roomy.slice(2, bytes))).hasMessageContaining("multiple of 16 bytes");
        assertThatThrownBy(() -> handle.execute(stream, plan, VariantPack.of(roomy)))
                .hasMessageContaining("tensors [1, 2, 3]");
        assertThatThrownBy(() -> keep(cudnn.newHandle(device)).execute(stream, plan, pack(plan, data)))
                .hasMessageContaining("another handle");
        assertThatThrownBy(() -> handle.execute(stream, keep(cudnn.describe(PRODUCT)), pack(plan, data)))
                .hasMessageContaining("pass an EXECUTION_PLAN");
        assertThatThrownBy(() ->
                        cuda.capture(device, recording -> cudnn.multiply(recording, PRODUCT, roomy, roomy, roomy)))
                .hasMessageContaining("cannot be captured");
        if (!CudaDriver.isReal()) {
            assertThatThrownBy(() -> into.accept(roomy)).hasMessageContaining("workspace of 1024 bytes");
            assertThatThrownBy(() -> into.accept(keep(cuda.device(0).allocate(bytes))))
                    .hasMessageContaining("belongs to cuda:0");
            assertThatThrownBy(() -> handle.execute(keep(cuda.device(0).newStream()), plan, pack(plan, data)))
                    .hasMessageContaining("belongs to cuda:0");
        }
        roomy.close();
        assertThatThrownBy(() -> into.accept(roomy)).hasMessageContaining("is closed");
    }

    @Test
    void nothingIsFreedUnderQueuedWork() throws Exception {
        assumeFalse(CudaDriver.isReal(), "a real plan may wait for the stalled stream");
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, PRODUCT));
        Case data = random(PRODUCT);
        VariantPack pack = pack(plan, data);
        List<Thread> closing = new ArrayList<>();

        try (AutoCloseable _ = CudaDriver.stall(stream)) {
            handle.execute(stream, plan, pack);
            handle.close();
            for (Runnable close : List.<Runnable>of(
                    plan::close, data.first()::close, pack.workspace().orElseThrow()::close)) {
                closing.add(Thread.ofPlatform().start(close));
            }
            for (Thread thread : closing) {
                assertThat(thread.join(Duration.ofMillis(50)))
                        .as("closed under queued work")
                        .isFalse();
            }
        }
        for (Thread thread : closing) {
            thread.join();
        }

        assertComputed(data);
    }

    @Test
    void saysWhyNoEngineWorks() {
        assumeFalse(CudaDriver.isReal(), "the stand-in has no engine for doubles");
        TensorLayout doubles = TensorLayout.of(DataType.DOUBLE, 4, 4);

        assertThatThrownBy(() -> cudnn.plan(keep(cudnn.newHandle(device)), new MatrixProduct(doubles, doubles)))
                .isInstanceOf(NativeCallException.class)
                .hasMessageContainingAll(
                        "no engine",
                        "engines [2]: CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE; Reason: !has_known_type",
                        "engines [1]: would convert the operands to a narrower type",
                        "engines [0]: cudnnBackendFinalize failed with status 3000",
                        "engines [2, 3, 4]: cudnnBackendFinalize failed with status 3003");
    }

    @Test
    void reordersAFilterAndItsBias() {
        CudnnHandle handle = keep(cudnn.newHandle(device));
        FilterDescriptor filter =
                keep(cudnn.newFilter(DataType.INT8X32, FilterDescriptor.Format.NCHW_VECT_C, 64, 32, 3, 3));
        byte[] weights = new byte[(int) filter.byteSize()];
        random.nextBytes(weights);
        Buffer from = keep(device.allocate(weights.length));
        Buffer to = keep(device.allocate(weights.length));
        stream.copy(MemorySegment.ofArray(weights), from);
        TensorLayout perChannel = TensorLayout.of(FLOAT, 64);
        HostTensor bias = HostTensor.random(perChannel, random);
        Buffer biasTo = keep(device.allocate(perChannel.byteSize()));

        handle.reorderFilterAndBias(stream, filter, from, to, keep(bias.upload(stream)), biasTo);

        byte[] reordered = new byte[weights.length];
        stream.copy(to, MemorySegment.ofArray(reordered));
        assertThat(reordered).isNotEqualTo(weights);
        Arrays.sort(reordered);
        Arrays.sort(weights);
        assertThat(reordered).isEqualTo(weights);
        assertThat(HostTensor.download(perChannel, biasTo, stream).values()).containsExactlyInAnyOrder(bias.values());
        assertThatThrownBy(() -> handle.reorderFilter(stream, filter, from, biasTo))
                .hasMessageContaining("needs 18432 bytes");
        assertThatThrownBy(() -> handle.reorderFilter(stream, filter, from, from))
                .hasMessageContaining("overlap");
        FilterDescriptor ragged = keep(cudnn.newFilter(filter.type(), filter.format(), 32, 5, 3, 3));
        assertThatThrownBy(() -> handle.reorderFilter(stream, ragged, from, biasTo))
                .hasMessageContaining("of 32");
    }

    @Test
    void carriesOnWithNewObjectsAfterItsBundleIsUpdated() throws Exception {
        CudnnHandle handle = keep(cudnn.newHandle(device));
        Descriptor plan = keep(cudnn.plan(handle, PRODUCT));
        Case before = random(PRODUCT);
        VariantPack pack = pack(plan, before);
        handle.execute(stream, plan, pack);

        container.built(CudnnLibraries.BUNDLE).update();

        assertComputed(before);
        assertThatThrownBy(() -> handle.execute(stream, plan, pack)).isInstanceOf(BackendRetiredException.class);
        Case after = random(PRODUCT);
        cudnn.multiply(stream, PRODUCT, after.first(), after.second(), after.result());
        assertComputed(after);
    }

    @Test
    void carriesOnWithNewObjectsAfterTheDriversBundleIsUpdated() throws Exception {
        CudnnHandle handle = keep(cudnn.newHandle(device));
        keep(cudnn.plan(handle, PRODUCT));

        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(() -> cudnn.plan(handle, PRODUCT)).isInstanceOf(BackendRetiredException.class);
        makeStream();
        Case after = random(PRODUCT);
        cudnn.multiply(stream, PRODUCT, after.first(), after.second(), after.result());
        assertComputed(after);
        lost += 5; // The handle, and the plan with its configuration, heuristics and graph, are not destroyed in a
        // context that may be gone.
    }

    private Case random(Operation operation) {
        List<TensorLayout> operands = switch (operation) {
            case Convolution convolution -> List.of(convolution.input(), convolution.filter());
            case MatrixProduct product -> List.of(product.left(), product.right());
        };
        HostTensor first = HostTensor.random(operands.getFirst(), random);
        HostTensor second = HostTensor.random(operands.getLast(), random);
        Buffer result = keep(HostTensor.random(operation.result(), random).upload(stream));
        return new Case(
                operation.result(),
                keep(first.upload(stream)),
                keep(second.upload(stream)),
                result,
                HostTensor.compute(operation, first, second));
    }

    private VariantPack pack(Descriptor plan, Case data) {
        return VariantPack.of(data.first(), data.second(), data.result())
                .withWorkspace(keep(device.allocate(plan.get(Attributes.EXECUTION_PLAN_WORKSPACE_SIZE))));
    }

    private void assertComputed(Case data) {
        assertThat(HostTensor.download(data.layout(), data.result(), stream).values())
                .containsExactly(data.expected(), within(TOLERANCE));
    }

    private <T extends AutoCloseable> T keep(T object) {
        open.add(object);
        return object;
    }
}
