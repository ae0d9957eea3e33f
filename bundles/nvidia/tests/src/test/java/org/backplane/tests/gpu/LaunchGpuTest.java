package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.GenerationStatus;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.TensorMap;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What kernels for Hopper and later need: their own instructions, launch attributes, tensor maps and variables. */
class LaunchGpuTest extends WithKernels {
    private static final String CLUSTER_RANKS = """
            extern "C" __global__ void cluster_ranks(int* out) {
                asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(out[blockIdx.x]));
            }""";

    private static final String COUNT_BLOCKS = """
            extern "C" __global__ void count_blocks(int* out) {
                if (threadIdx.x != 0) return;
                int arrived = atomicAdd(out, 1) + 1;
                while (arrived < gridDim.x) arrived = atomicAdd(out, 0);
                out[1 + blockIdx.x] = arrived;
            }""";

    private static final String COPY_TILE = """
            #include <cuda.h>
            extern "C" __global__ void copy_tile(const __grid_constant__ CUtensorMap map, int column, int row, float* out) {
                __shared__ alignas(128) float tile[2 * 4];
                __shared__ alignas(8) uint64_t barrier;
                uint32_t to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier), done = 0;
                asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" :: "r"(at) : "memory");
                asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 32;" :: "r"(at) : "memory");
                asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                        :: "r"(to), "l"(&map), "r"(column), "r"(row), "r"(at) : "memory");
                while (!done) {
                    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                            : "=r"(done) : "r"(at) : "memory");
                }
                for (int i = 0; i < 2 * 4; i++) out[i] = tile[i];
            }""";

    private static final String ADD_STEP = """
            __constant__ int step;
            __device__ int totals[4];
            extern "C" __global__ void add_step() { totals[threadIdx.x] += step; }""";

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        start(folder, Map.of());
    }

    private void assumeHopperOrLater() {
        assumeTrue(cuda.architecture(device) >= 90, "needs sm_90 or newer");
    }

    private static int[] ints(Stream stream, Buffer buffer) {
        int[] values = new int[(int) buffer.byteSize() / Integer.BYTES];
        stream.copy(buffer, MemorySegment.ofArray(values));
        return values;
    }

    @Test
    void aKernelGetsItsDevicesOwnInstructionsUnlessItNamesAnotherTarget() {
        assumeTrue(cuda.architecture(device) == 90, "needs sm_90");
        Program program = Program.of(SAXPY.replace("int i =", "asm volatile(\"wgmma.fence.sync.aligned;\"); int i ="));

        kernels.compile("chosen", "saxpy", program, device);
        kernels.compile("named", "saxpy", program.withArchitecture("sm_90a"));

        try (Vectors vectors = new Vectors(device)) {
            kernels.launch("chosen", vectors.stream, vectors.launch());
            kernels.launch("named", vectors.stream, vectors.launch());
            vectors.assertLaunched(2);
        }
        assertThatThrownBy(() -> kernels.compile("plain", "saxpy", program.withArchitecture("sm_90")))
                .isInstanceOf(CompileException.class)
                .hasMessageContaining("wgmma");
        assertThatThrownBy(() -> kernels.compile("other", "saxpy", program.withArchitecture("sm_100a")))
                .hasMessageContaining("code for sm_100a does not run on cuda:0 (sm_90)");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 8, 16})
    void blocksRunInClusters(int size) {
        assumeHopperOrLater();
        assumeTrue(size <= 8 || cuda.architecture(device) == 90, "a cluster of 16 is not portable");
        kernels.compile("ranks", "cluster_ranks", Program.of(CLUSTER_RANKS), device);
        try (Stream stream = device.newStream();
                Buffer ranks = device.allocate(32 * Integer.BYTES)) {
            KernelLaunch launch =
                    KernelLaunch.of(32, 1).withCluster(new Dim3(size, 1, 1)).withArguments(ranks);
            kernels.launch("ranks", stream, launch);

            assertThat(ints(stream, ranks))
                    .isEqualTo(IntStream.range(0, 32).map(i -> i % size).toArray());
            assertThatThrownBy(() -> launch.withCluster(new Dim3(3, 1, 1))).hasMessageContaining("whole clusters");
            assertThatThrownBy(() -> kernels.launch("ranks", stream, launch.withCluster(new Dim3(32, 1, 1))))
                    .isInstanceOf(NativeCallException.class)
                    .hasMessageContaining("clusters of 32 x 1 x 1");
        }
    }

    @Test
    void aCooperativeGridRunsAllAtOnceUpToItsLimit() {
        kernels.compile("count", "count_blocks", Program.of(COUNT_BLOCKS), device);
        CudaFunction function = kernels.function("count", device);
        int blocks = function.residentBlocks(256, 0);
        try (Stream stream = device.newStream();
                Buffer counts = device.allocate((blocks + 2L) * Integer.BYTES);
                Buffer written = counts.slice(0, (blocks + 1L) * Integer.BYTES)) {
            stream.fill(counts, (byte) 0);
            function.launch(stream, KernelLaunch.of(blocks, 256).asCooperative().withArguments(counts));

            assertThat(ints(stream, written)).containsOnly(blocks);
            assertThat(function.residentBlocks(256, 60 << 10)).isBetween(1, blocks - 1);
            KernelLaunch tooLarge =
                    KernelLaunch.of(blocks + 1, 256).asCooperative().withArguments(counts);
            assertThatThrownBy(() -> function.launch(stream, tooLarge))
                    .hasMessageContainingAll("CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", "residentBlocks");
        }
    }

    @Test
    void aTensorMapLoadsATileAndKeepsItsBufferChecked() {
        assumeHopperOrLater();
        kernels.compile("tile", "copy_tile", Program.of(COPY_TILE), device);
        float[] numbers = new float[3 * 8];
        IntStream.range(0, numbers.length).forEach(i -> numbers[i] = i);
        float[] tile = new float[2 * 4];
        try (Stream stream = device.newStream();
                Buffer out = device.allocate((long) tile.length * Float.BYTES)) {
            Buffer matrix = device.allocate((long) numbers.length * Float.BYTES);
            stream.copy(MemorySegment.ofArray(numbers), matrix);
            // Three rows of seven, each padded to eight.
            TensorDescriptor padded = TensorDescriptor.of(ElementType.FLOAT32, 3, 7)
                    .withStrides(8, 1)
                    .on(DeviceId.of(device));
            TensorMap map = TensorMap.of(new TensorView(matrix, padded), 2, 4);
            Consumer<TensorMap> load = each -> {
                kernels.launch("tile", stream, KernelLaunch.of(1, 1).withArguments(each, 4, 1, out));
                stream.copy(out, MemorySegment.ofArray(tile));
            };

            load.accept(map);
            assertThat(tile).containsExactly(12, 13, 14, 0, 20, 21, 22, 0);
            load.accept(map.withNanFill());
            assertThat(tile[3]).isNaN();

            TensorView shifted = TensorView.of(matrix.slice(4, 64), ElementType.FLOAT32, 2, 8);
            assertThatThrownBy(() -> load.accept(TensorMap.of(shifted, 2, 4))).hasMessageContaining("multiple of 16");
            assertThatThrownBy(() -> TensorMap.of(TensorView.of(matrix, ElementType.FLOAT32, 3, 7), 2, 4))
                    .hasMessageContaining("pad the rows");
            assertThatThrownBy(() -> TensorMap.of(map.tensor(), 2, 16).withSwizzle(TensorMap.Swizzle.BYTES_32))
                    .hasMessageContaining("64 bytes, too many for BYTES_32");
            matrix.close();
            assertThatThrownBy(() -> load.accept(map)).hasMessageContaining("is closed");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "compute"})
    void aVariableIsABufferThatKeepsItsModuleLoaded(String kind) {
        CudaModule module = cuda.load(device, code(ADD_STEP, kind));
        try (Stream stream = device.newStream();
                Buffer step = module.global("step");
                Buffer totals = module.global("totals")) {
            stream.copy(MemorySegment.ofArray(new int[] {21}), step);
            module.launch("add_step", stream, KernelLaunch.of(1, 4));
            module.launch("add_step", stream, KernelLaunch.of(1, 4));
            assertThatThrownBy(() -> module.global("total")).hasMessageContaining("no variable named 'total'");
            module.close();

            assertThat(ints(stream, totals)).containsExactly(42, 42, 42, 42);
            assertThatThrownBy(() -> stream.copy(totals, step)).isInstanceOf(IndexOutOfBoundsException.class);
        }
    }

    @Test
    void anUpdateReleasesAVariableAndItsModule() throws Exception {
        Buffer step = cuda.load(device, code(ADD_STEP, "sm")).global("step");

        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(step::byteSize).isInstanceOf(BackendRetiredException.class);
        assertThat(container.resolver().awaitBackend("cuda").generations())
                .noneMatch(generation -> generation.state() == GenerationStatus.State.DRAINING);
    }
}
