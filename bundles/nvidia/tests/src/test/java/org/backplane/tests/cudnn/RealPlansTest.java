package org.backplane.tests.cudnn;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.nvidia.dnn.DataType.DOUBLE;
import static org.backplane.nvidia.dnn.DataType.FLOAT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.StandIns;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The backend's planner on the real cuDNN's heuristics and engines, for an A100 and an H100 that are only described. The
 * driver and cuBLASLt are stand-ins, and nothing is run.
 */
@ParameterizedClass(name = "sm_{0}")
@CsvSource({"80, 108, 166912", "90, 132, 232448"})
class RealPlansTest {
    // From cudnn_graph.h and cublas_api.h.
    private static final int TENSOR_CORE = 0;
    private static final int DOWN_CONVERT_INPUTS = 1;
    private static final int REDUCED_PRECISION_REDUCTION = 2;
    private static final int NONDETERMINISTIC = 4;
    private static final int SUPPORTS_CUDA_GRAPH_NATIVE_API = 3;
    private static final int CUBLASLT_DEPENDENCY = 4;
    private static final int CUBLAS_COMPUTE_32F_FAST_TF32 = 77;

    private static Container container;
    private static Cudnn cudnn;
    private static CudnnHandle handle;

    private record Notes(List<Integer> numerical, List<Integer> behaviour) {}

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        Path driver = CudaDriver.compile(
                folder.resolve("driver"),
                Checkout.resources("nvidia").resolve("cudnn/libraries.c").toString());
        Path library = CudnnLibraries.forDescribedCards(folder.resolve("cudnn"));
        container = CudaDriver.start(
                folder,
                Map.of("backplane.cuda.library", driver.toString(), "backplane.cudnn.library", library.toString()),
                Cudnn.class);
        container.built(CudnnLibraries.BUNDLE);
        cudnn = container.service(Cudnn.class);
        handle = cudnn.newHandle(container.service(Cuda.class).device(0));
        assertThat(cudnn.missingLibraries()).isEmpty();
    }

    @AfterAll
    static void stop() throws Exception {
        handle.close();
        CudaDriver.stop(container);
    }

    RealPlansTest(int architecture, int processors, int sharedMemory) throws Throwable {
        String json = """
                {"deviceName": "described", "deviceVer": %d0, "driverVer": 13000, "cudaDeviceId": 0, "pciDeviceId": 0,
                 "multiProcessorCount": %d, "maxSharedMemoryPerBlockOptin": %d, "maxSharedMemoryPerBlock": 49152,
                 "reservedSharedMemoryPerBlock": 1024, "warpSize": 32, "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
                 "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxBlockSize": [1024, 1024, 64],
                 "maxGridSize": [2147483647, 65535, 65535], "totalGlobalMem": 85899345920, "l2CacheSize": 41943040,
                 "smClockRateKHz": 1410000, "memClockRateKHz": 1593000, "isTccDriver": 0, "supportCoopLaunch": 1}""".formatted(architecture, processors, sharedMemory);
        MemorySegment describe = SymbolLookup.libraryLookup("libcudnn.so.9", Arena.global())
                .find("describe_device")
                .orElseThrow();
        try (Arena arena = Arena.ofConfined()) {
            assertThat((int) Linker.nativeLinker()
                            .downcallHandle(describe, FunctionDescriptor.of(JAVA_INT, ADDRESS))
                            .invokeExact(arena.allocateFrom(json)))
                    .isZero();
        }
    }

    /** Each kind of operation that {@link Convolution} and {@link MatrixProduct} describe, by name. */
    private static Map<String, Operation> operations(DataType type) {
        TensorLayout image = TensorLayout.of(type, 2, 16, 12, 12);
        TensorLayout filter = TensorLayout.of(type, 32, 16, 3, 3);
        TensorLayout volume = TensorLayout.of(type, 2, 8, 6, 6, 6);
        TensorLayout cube = TensorLayout.of(type, 8, 8, 3, 3, 3);
        TensorLayout left = TensorLayout.of(type, 64, 32);
        TensorLayout right = TensorLayout.of(type, 32, 48);
        TensorLayout lefts = TensorLayout.of(type, 3, 64, 32);
        TensorLayout rights = TensorLayout.of(type, 3, 32, 48);
        Map<String, Operation> all = new LinkedHashMap<>();
        all.put("2D", Convolution.of(image, filter).withPadding(1));
        all.put(
                "2D, channels last",
                Convolution.of(image.channelsLast(), filter.channelsLast()).withStride(2));
        all.put(
                "2D, odd and dilated",
                Convolution.of(TensorLayout.of(type, 1, 3, 9, 7), TensorLayout.of(type, 5, 3, 3, 2))
                        .withDilation(2));
        all.put("grouped", Convolution.of(image, TensorLayout.of(type, 32, 4, 3, 3)));
        all.put(
                "depthwise",
                Convolution.of(
                        image.channelsLast(), TensorLayout.of(type, 16, 1, 3, 3).channelsLast()));
        all.put("3D", Convolution.of(volume, cube).withPadding(1));
        all.put("3D, channels last", Convolution.of(volume.channelsLast(), cube.channelsLast()));
        all.put("matrices", new MatrixProduct(left, right));
        all.put("odd matrices", new MatrixProduct(TensorLayout.of(type, 5, 7), TensorLayout.of(type, 7, 9)));
        all.put(
                "transposed right",
                new MatrixProduct(left, TensorLayout.of(type, 48, 32).transposed()));
        all.put(
                "transposed left",
                new MatrixProduct(TensorLayout.of(type, 32, 64).transposed(), right));
        all.put("batches", new MatrixProduct(lefts, rights));
        all.put("batch by matrix", new MatrixProduct(lefts, right));
        all.put("matrix by batch", new MatrixProduct(left, rights));
        return all;
    }

    private static Notes notesOf(Operation operation, PlanOption... options) {
        try (Descriptor plan = cudnn.plan(handle, operation, options);
                Descriptor configuration = plan.get(Attributes.EXECUTION_PLAN_ENGINE_CONFIG);
                Descriptor engine = configuration.get(Attributes.ENGINECFG_ENGINE)) {
            Notes notes = new Notes(
                    engine.getAll(Attributes.ENGINE_NUMERICAL_NOTE), engine.getAll(Attributes.ENGINE_BEHAVIOR_NOTE));
            assertThat(notes.numerical()).doesNotContain(DOWN_CONVERT_INPUTS);
            return notes;
        }
    }

    /** Checks the engine of every operation that gets a plan, and returns the names of the others. */
    private static List<String> refused(DataType type, Consumer<Notes> check, PlanOption... options) {
        List<String> refused = new ArrayList<>();
        operations(type).forEach((name, operation) -> {
            try {
                assertThat(notesOf(operation, options)).as(name).satisfies(check);
            } catch (NativeCallException e) {
                assertThat(e).hasMessageContainingAll("no engine can run", "\n  engines [");
                refused.add(name);
            }
        });
        return refused;
    }

    @ParameterizedTest
    @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT", "DOUBLE"})
    void everyOperationHasAPlanAndADeterministicOne(DataType type) {
        assertThat(refused(type, _ -> {})).isEmpty();
        assertThat(refused(
                        type,
                        notes -> assertThat(notes.numerical()).doesNotContain(NONDETERMINISTIC),
                        PlanOption.DETERMINISTIC))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT", "DOUBLE"})
    void withoutTensorCoresNoFloatIsRoundedToTf32(DataType type) {
        List<String> refused = refused(
                type,
                notes -> {
                    assertThat(notes.numerical()).doesNotContain(TENSOR_CORE, REDUCED_PRECISION_REDUCTION);
                    assertThat(type == FLOAT && notes.behaviour().contains(CUBLASLT_DEPENDENCY))
                            .isFalse();
                },
                PlanOption.NO_TENSOR_CORES);

        assertThat(refused).isEqualTo(type == FLOAT ? List.of("transposed left") : List.of());
    }

    /** cuDNN compiles each such plan, in about a second, so these stand for the rest. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"HALF; 2D, channels last", "FLOAT; 3D", "BFLOAT16; transposed left", "FLOAT; batch by matrix"})
    void aPlanForAGraphHasAnEngineThatCanFillOne(DataType type, String name) {
        assertThat(notesOf(operations(type).get(name), PlanOption.CUDA_GRAPH).behaviour())
                .contains(SUPPORTS_CUDA_GRAPH_NATIVE_API);
    }

    @Test
    void noEngineForDoublesCanFillAGraph() {
        assertThat(refused(DOUBLE, _ -> {}, PlanOption.CUDA_GRAPH))
                .hasSameElementsAs(operations(DOUBLE).keySet());
    }

    @Test
    void theEngineOnCublasAsksForTf32WithNoTensorCoreNote() {
        Notes notes = notesOf(operations(FLOAT).get("matrices"));

        assertThat(notes).isEqualTo(new Notes(List.of(), List.of(CUBLASLT_DEPENDENCY)));
        assertThat(StandIns.call("libcublasLt.so.13", "standin_cublas_compute_type"))
                .isEqualTo(CUBLAS_COMPUTE_32F_FAST_TF32);
    }

    @Test
    void aRefusalHasTheReasonsOfTheHeuristics() {
        TensorLayout withGaps = new TensorLayout(DOUBLE, List.of(8L, 8L), List.of(32L, 2L));

        assertThatThrownBy(() -> cudnn.plan(handle, new MatrixProduct(withGaps, withGaps)))
                .hasMessageContainingAll("engines [0]: CUDNN_STATUS_NOT_SUPPORTED", "NOT_SUPPORTED_DATA_TYPE; Reason: ")
                .hasMessageNotContaining("engineId");
    }
}
