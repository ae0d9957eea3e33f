package org.backplane.tests.cudnn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.nvidia.dnn.DataType.FLOAT;

import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnVersion;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.ValueType;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The real cuDNN with no GPU and no {@code cuda} backend, laid out as pip installs it. Only cuBLASLt, which is 500 MB and
 * computes nothing here, is a stand-in.
 */
class CudnnTest {
    private static final TensorLayout MATRIX = TensorLayout.of(FLOAT, 8, 8);

    @TempDir
    static Path folder;

    private static Container container;
    private static Cudnn cudnn;

    @BeforeAll
    static void start() throws Exception {
        Path site = folder.resolve("site-packages");
        Path lib = Files.createDirectories(site.resolve("nvidia/cudnn/lib"));
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(CudnnLibraries.wheel().resolve("lib"))) {
            for (Path file : files) {
                // The real paths of these two say where the install is.
                if (file.endsWith("libcudnn.so.9") || file.endsWith("libcudnn_graph.so.9")) {
                    Files.copy(file, lib.resolve(file.getFileName()));
                } else {
                    Files.createSymbolicLink(lib.resolve(file.getFileName()), file);
                }
            }
        }
        Path toolkit = site.resolve("nvidia/cu13/lib");
        CudnnLibraries.companion(toolkit.resolve("libcublasLt.so.13"));
        Files.createSymbolicLink(
                toolkit.resolve("libnvrtc.so.13"),
                Needs.wheel("nvidia-cuda-nvrtc").resolve("nvidia/cu13/lib/libnvrtc.so.13"));
        container = CudnnLibraries.startAlone(folder, Map.of("backplane.library.path", site.toString()));
        cudnn = container.service(Cudnn.class);
    }

    @AfterAll
    static void stop() throws Exception {
        if (container != null) {
            container.close();
        }
    }

    @Test
    void givesItsVersionsAndErrorNames() {
        assertThat(cudnn.version()).isEqualTo(new CudnnVersion(91900)).hasToString("9.19.0");
        assertThat(cudnn.bindingVersion()).isEqualTo(CudnnVersion.of(9, 19, 0));
        assertThat(cudnn.cudaVersion().text()).isEqualTo("13.1");
        assertThat(cudnn.missingLibraries()).isEmpty();
        assertThat(cudnn.supportsCudaGraphs()).isTrue();
        assertThat(cudnn.errorString(2000)).isEqualTo("CUDNN_STATUS_BAD_PARAM");
        assertThat(new CudnnVersion(8907))
                .isEqualTo(CudnnVersion.of(8, 9, 7))
                .hasToString("8.9.7")
                .isLessThan(CudnnVersion.of(9, 0, 0));
        assertThatThrownBy(() -> CudnnVersion.of(8, 10, 0)).hasMessageContaining("no number for 8.10.0");
    }

    @Test
    void makesEveryTypeOfDescriptorAndFinishesNoneThatIsEmpty() {
        // The header has this one, and the library does not.
        assertThatThrownBy(() -> cudnn.newDescriptor(DescriptorType.INTERMEDIATE_INFO))
                .isInstanceOf(NativeCallException.class);
        for (DescriptorType type : EnumSet.complementOf(EnumSet.of(DescriptorType.INTERMEDIATE_INFO))) {
            try (Descriptor descriptor = cudnn.newDescriptor(type)) {
                assertThatThrownBy(descriptor::finish).hasMessageContaining(type + " cannot be finished yet");
            }
        }
    }

    @Test
    void readsBackTypedAttributes() {
        try (Descriptor tensor =
                tensor(7, TensorLayout.of(DataType.HALF, 2, 3, 4, 5).channelsLast())) {
            assertThat(tensor.getAll(Attributes.TENSOR_DIMENSIONS)).containsExactly(2L, 3L, 4L, 5L);
            assertThat(tensor.getAll(Attributes.TENSOR_STRIDES)).containsExactly(60L, 1L, 15L, 3L);
            assertThat(tensor.get(Attributes.TENSOR_DATA_TYPE)).isEqualTo(DataType.HALF);
            assertThat(tensor.get(Attributes.TENSOR_UNIQUE_ID)).isEqualTo(7);
            assertThat(tensor.get(Attributes.TENSOR_IS_VIRTUAL)).isFalse();
        }
    }

    @Test
    void refusesWhatWouldCrashTheLibrary() {
        try (Descriptor tensor = tensor(1, MATRIX);
                Descriptor unfinished = cudnn.newDescriptor(DescriptorType.TENSOR);
                Descriptor product = cudnn.newDescriptor(DescriptorType.OPERATION_MATMUL)) {
            assertThatThrownBy(() -> product.set(Attributes.OPERATION_MATMUL_DESC, tensor))
                    .hasMessageContaining("takes [MATMUL], and not TENSOR");
            assertThatThrownBy(() -> product.set(Attributes.OPERATION_MATMUL_ADESC, unfinished))
                    .hasMessageContaining("not finished");
            assertThatThrownBy(() -> product.set(Attributes.TENSOR_UNIQUE_ID, 1))
                    .hasMessageContaining("belongs to TENSOR");
            assertThatThrownBy(() -> tensor.set(Attributes.TENSOR_UNIQUE_ID, 1)).hasMessageContaining("cannot change");
            assertThatThrownBy(() -> unfinished.get(Attributes.TENSOR_UNIQUE_ID))
                    .hasMessageContaining("not finished");
            Descriptor closed = tensor(2, MATRIX);
            closed.close();
            assertThatThrownBy(() -> product.set(Attributes.OPERATION_MATMUL_ADESC, closed))
                    .hasMessageContaining("is closed");
        }
    }

    /** cuDNN keeps the old value, and its host code would then read an address on the device. */
    @Test
    void doesNotFinishAfterAFailureToReplaceAValue() {
        try (Descriptor tensor = unfinishedTensor(1, TensorLayout.of(FLOAT, 1, 1))) {
            tensor.set(Attributes.TENSOR_IS_BY_VALUE, true);
            assertThatThrownBy(() -> tensor.setAll(Attributes.TENSOR_IS_BY_VALUE, List.of(false, false)))
                    .isInstanceOf(NativeCallException.class);

            assertThatThrownBy(tensor::finish).hasMessageContaining("set [CUDNN_ATTR_TENSOR_IS_BY_VALUE]");
            tensor.set(Attributes.TENSOR_IS_BY_VALUE, false);
            tensor.finish();
        }
    }

    @Test
    void keepsTheOrderOfChannelsForAnImageOfOnePixel() {
        TensorLayout pixel = TensorLayout.of(FLOAT, 2, 4, 1, 1);
        TensorLayout filter = TensorLayout.of(FLOAT, 6, 4, 3, 3);
        TensorLayout result = TensorLayout.of(FLOAT, 2, 6, 3, 3);

        assertThat(Convolution.of(pixel, filter).withPadding(2).result()).isEqualTo(result);
        assertThat(Convolution.of(pixel.channelsLast(), filter.channelsLast())
                        .withPadding(2)
                        .result())
                .isEqualTo(result.channelsLast());
    }

    @Test
    void failuresCarryTheLastErrorOfTheirOwnThread() throws Exception {
        Attribute<Float> mistyped = Attribute.unsafeOf(
                "SIZES", Attributes.TENSOR_DIMENSIONS.number(), DescriptorType.TENSOR, ValueType.FLOAT);
        Runnable fail = () -> {
            try (Descriptor tensor = cudnn.newDescriptor(DescriptorType.TENSOR)) {
                assertThatThrownBy(() -> tensor.set(mistyped, 1f))
                        .isInstanceOfSatisfying(
                                NativeCallException.class,
                                e -> assertThat(e.status()).isEqualTo(2010))
                        .hasMessageContainingAll("CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE for SIZES", "CUDNN_TYPE_INT64");
            }
        };
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Object> each : virtual.invokeAll(Collections.nCopies(100, Executors.callable(fail)))) {
                each.get();
            }
        }
        assertThat(cudnn.lastError().orElseThrow()).contains("CUDNN_TYPE_INT64");
    }

    static List<Operation> operations() {
        List<Operation> all = new ArrayList<>();
        for (DataType type : List.of(FLOAT, DataType.HALF, DataType.BFLOAT16, DataType.DOUBLE)) {
            all.add(Convolution.of(
                            TensorLayout.of(type, 2, 8, 9, 7).channelsLast(),
                            TensorLayout.of(type, 16, 4, 3, 2).channelsLast())
                    .withPadding(1, 0)
                    .withStride(2, 1)
                    .withDilation(2));
            all.add(Convolution.of(TensorLayout.of(type, 1, 2, 4, 5, 6), TensorLayout.of(type, 3, 2, 2, 2, 2)));
            all.add(new MatrixProduct(
                    TensorLayout.of(type, 3, 16, 8),
                    TensorLayout.of(type, 24, 8).transposed()));
        }
        return all;
    }

    /** The library checks the shapes, the result's too. Its heuristics are what would end the process without cuBLASLt. */
    @ParameterizedTest
    @MethodSource("operations")
    void acceptsOperationsAndAsksItsHeuristics(Operation operation) {
        try (Descriptor heuristics = cudnn.newDescriptor(DescriptorType.ENGINEHEUR)) {
            try (Descriptor described = cudnn.describe(operation);
                    Descriptor graph = cudnn.newDescriptor(DescriptorType.OPERATIONGRAPH)) {
                graph.set(Attributes.OPERATIONGRAPH_OPS, described);
                graph.finish();
                assertThat(graph.get(Attributes.OPERATIONGRAPH_ENGINE_GLOBAL_COUNT))
                        .isPositive();
                heuristics.set(Attributes.ENGINEHEUR_OPERATION_GRAPH, graph);
            }
            heuristics.set(Attributes.ENGINEHEUR_MODE, 2);
            heuristics.finish();
            heuristics.getAll(Attributes.ENGINEHEUR_RESULTS).forEach(Descriptor::close);
        }
    }

    /** The planner's options go by these notes, and would all pass if asking for their count gave 0. */
    @Test
    void readsTheNotesOfEngines() {
        List<Integer> notes = new ArrayList<>();
        try (Descriptor described = cudnn.describe(operations().get(3));
                Descriptor graph = cudnn.newDescriptor(DescriptorType.OPERATIONGRAPH)) {
            graph.set(Attributes.OPERATIONGRAPH_OPS, described);
            graph.finish();
            for (long index = graph.get(Attributes.OPERATIONGRAPH_ENGINE_GLOBAL_COUNT) - 1; index >= 0; index--) {
                try (Descriptor engine = cudnn.newDescriptor(DescriptorType.ENGINE)) {
                    engine.set(Attributes.ENGINE_OPERATION_GRAPH, graph);
                    engine.set(Attributes.ENGINE_GLOBAL_INDEX, index);
                    engine.finish();
                    notes.addAll(engine.getAll(Attributes.ENGINE_NUMERICAL_NOTE));
                } catch (NativeCallException unfit) {
                    // Not every engine takes every graph.
                }
            }
        }
        assertThat(notes).as("CUDNN_NUMERICAL_NOTE_TENSOR_CORE").contains(0);
    }

    @Test
    void checksTheShapesOfOperations() {
        TensorLayout image = TensorLayout.of(FLOAT, 1, 4, 5, 5);

        assertThat(Convolution.of(image, TensorLayout.of(FLOAT, 6, 2, 3, 3))
                        .withStride(2)
                        .result())
                .isEqualTo(TensorLayout.of(FLOAT, 1, 6, 2, 2));
        assertThatThrownBy(() -> Convolution.of(image, TensorLayout.of(FLOAT, 6, 3, 3, 3)))
                .hasMessageContaining("4 input channels");
        assertThatThrownBy(() -> Convolution.of(image, TensorLayout.of(FLOAT, 1, 4, 7, 7))
                        .result())
                .hasMessageContaining("add padding");
        assertThatThrownBy(() -> Convolution.of(image, image).withStride(0))
                .hasMessageContaining("stride must be 2 values from 1");
        assertThatThrownBy(() -> new MatrixProduct(MATRIX, TensorLayout.of(FLOAT, 7, 8)))
                .hasMessageContaining("cannot be multiplied");
        assertThatThrownBy(() -> new MatrixProduct(MATRIX, TensorLayout.of(DataType.HALF, 8, 8)))
                .hasMessageContaining("same type");
        assertThatThrownBy(() -> TensorLayout.of(FLOAT, 1L << 31, 1L << 31).byteSize())
                .hasMessageContaining("too large");
    }

    @Test
    void describesFilters() {
        try (FilterDescriptor plain = cudnn.newFilter(FLOAT, FilterDescriptor.Format.NHWC, 4, 3, 3, 3);
                FilterDescriptor vectors =
                        cudnn.newFilter(DataType.INT8X32, FilterDescriptor.Format.NCHW_VECT_C, 64, 32, 3, 3)) {
            assertThat(plain.byteSize()).isEqualTo(432);
            assertThat(vectors.byteSize()).isEqualTo(18432);
        }
        assertThatThrownBy(() -> cudnn.newFilter(FLOAT, FilterDescriptor.Format.NCHW, 4, -3, 3, 3))
                .hasMessageContainingAll("CUDNN_STATUS_BAD_PARAM", "[4, -3, 3, 3]");
        int huge = 1 << 16;
        assertThatThrownBy(() ->
                        cudnn.newFilter(DataType.INT8X32, FilterDescriptor.Format.NCHW_VECT_C, huge, huge, huge, huge))
                .hasMessageContaining("too large");
    }

    /** The property is that this JVM survives. */
    @Test
    void randomDescriptorsFailWithExceptionsAlone() {
        RandomDescriptors descriptors =
                new RandomDescriptors(cudnn, new Random(Long.getLong("backplane.test.seed", 1)));
        try (descriptors) {
            descriptors.adopt(operations().stream().map(cudnn::describe).toList());
            for (int i = 0; i < Integer.getInteger("backplane.test.rounds", 3000); i++) {
                descriptors.tryOne();
            }
            assertThat(descriptors.finishedTypes())
                    .contains(DescriptorType.TENSOR, DescriptorType.ENGINEHEUR, DescriptorType.ENGINE);
        }
    }

    private static Descriptor tensor(long id, TensorLayout layout) {
        Descriptor tensor = unfinishedTensor(id, layout);
        tensor.finish();
        return tensor;
    }

    private static Descriptor unfinishedTensor(long id, TensorLayout layout) {
        Descriptor tensor = cudnn.newDescriptor(DescriptorType.TENSOR);
        tensor.set(Attributes.TENSOR_DATA_TYPE, layout.type());
        tensor.setAll(Attributes.TENSOR_DIMENSIONS, layout.dimensions());
        tensor.setAll(Attributes.TENSOR_STRIDES, layout.strides());
        tensor.set(Attributes.TENSOR_UNIQUE_ID, id);
        tensor.set(Attributes.TENSOR_BYTE_ALIGNMENT, 16);
        return tensor;
    }
}
