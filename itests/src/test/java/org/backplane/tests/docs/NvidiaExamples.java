package org.backplane.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.nvidia.dnn.DataType.HALF;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.nvidia.runtime.CudaRuntime.GraphHandle;
import org.backplane.nvidia.runtime.MemoryFill;
import org.backplane.testkit.Container;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.osgi.service.component.annotations.Reference;

/** From {@code nvrtc.md}, {@code cuda.md}, {@code cudart.md} and {@code cudnn.md}. */
abstract class NvidiaExamples {
    @Reference
    Nvrtc nvrtc;

    @Reference
    Cuda cuda;

    @Reference
    KernelManager kernels;

    @Reference
    CudaRuntime runtime;

    @Reference
    Cudnn cudnn;

    private final Device device;
    private final Stream stream;
    private final List<Buffer> buffers = new ArrayList<>();

    NvidiaExamples(Container container) {
        nvrtc = container.service(Nvrtc.class);
        cuda = container.service(Cuda.class);
        kernels = container.service(KernelManager.class);
        runtime = container.service(CudaRuntime.class);
        cudnn = container.service(Cudnn.class);
        device = cuda.device(0);
        stream = device.newStream();
    }

    @AfterEach
    void close() {
        buffers.forEach(Buffer::close);
        stream.close();
    }

    private Buffer upload(MemorySegment values) {
        Buffer buffer = device.allocate(values.byteSize());
        buffers.add(buffer);
        stream.copy(values, buffer);
        return buffer;
    }

    private MemorySegment download(Buffer buffer) {
        MemorySegment values = Arena.ofAuto().allocate(buffer.byteSize(), Long.BYTES);
        stream.copy(buffer, values);
        return values;
    }

    @Test
    void aRealArchitectureGivesACubin() {
        String source = "__global__ void nothing() {}";

        CompiledProgram cubin = nvrtc.compile(Program.of(source).withArchitecture("sm_90"));

        assertThat(cubin.code()).startsWith(0x7f, 'E', 'L', 'F');
    }

    @Test
    void aProgramHasHeadersAndNameExpressions() {
        String source = "#include \"config.h\"\ntemplate <class T> __global__ void scale(T* x) { *x *= TILE; }";

        Program program = Program.of(source)
                .withArchitecture("sm_90")
                .withOptions("--use_fast_math")
                .withHeader("config.h", "#define TILE 32")
                .withNameExpressions("scale<float>");
        CompiledProgram compiled = nvrtc.compile(program);
        String symbol = compiled.loweredName("scale<float>");

        assertThat(symbol).isEqualTo("_Z5scaleIfEvPT_");
    }

    @Test
    void aKernelIsLaunchedAndThenReplayedFromAGraph() {
        String source = """
                extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
                    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
                }""";
        Buffer x = upload(MemorySegment.ofArray(new float[] {1, 2}));
        Buffer y = upload(MemorySegment.ofArray(new float[] {10, 20}));
        int blocks = 1;
        int n = 2;

        kernels.compile("saxpy", "saxpy", source, "saxpy.cu");
        kernels.launch("saxpy", stream, KernelLaunch.of(blocks, 256).withArguments(2f, x, y, n));

        assertThat(download(y).toArray(ValueLayout.JAVA_FLOAT)).containsExactly(12, 24);
        KernelLaunch launch = KernelLaunch.of(blocks, 256).withArguments(3f, x, y, n);

        try (Graph graph = cuda.capture(device, captured -> kernels.launch("saxpy", captured, launch));
                ExecutableGraph replay = graph.instantiate()) {
            replay.launch(stream);
        }

        assertThat(download(y).toArray(ValueLayout.JAVA_FLOAT)).containsExactly(15, 30);
    }

    @Test
    void theRuntimeEditsTheDriversGraph() {
        Buffer buffer = upload(MemorySegment.ofArray(new byte[] {1, 2, 3}));
        try (Graph graph = cuda.newGraph(device)) {
            graph.unsafeEdit(
                    List.of(buffer),
                    address -> runtime.unsafeAddFillNode(
                            new GraphHandle(address),
                            List.of(),
                            MemoryFill.ofBytes(buffer.unsafeAddress(), (byte) 0, buffer.byteSize())));

            try (ExecutableGraph executable = graph.instantiate()) {
                executable.launch(stream);
                assertThat(download(buffer).toArray(ValueLayout.JAVA_BYTE)).containsExactly(0, 0, 0);
            }
        }
    }

    @Test
    void aConvolutionRunsAtOnceAndFromAPlan() {
        Buffer input = upload(ones(2 * 8 * 12 * 12));
        Buffer filter = upload(ones(16 * 8 * 3 * 3));

        Convolution convolution = Convolution.of(
                        TensorLayout.of(HALF, 2, 8, 12, 12).channelsLast(),
                        TensorLayout.of(HALF, 16, 8, 3, 3).channelsLast())
                .withPadding(1);
        Buffer result = stream.device().allocate(convolution.result().byteSize());
        cudnn.convolve(stream, convolution, input, filter, result);

        buffers.add(result);
        assertConvolved(result);
        stream.fill(result, (byte) 0);

        try (CudnnHandle handle = cudnn.newHandle(device);
                Descriptor plan = cudnn.plan(handle, convolution);
                Buffer workspace = device.allocate(plan.get(Attributes.EXECUTION_PLAN_WORKSPACE_SIZE))) {
            handle.execute(stream, plan, VariantPack.of(input, filter, result).withWorkspace(workspace));
        }

        assertConvolved(result);
    }

    private static MemorySegment ones(int count) {
        short[] halves = new short[count];
        Arrays.fill(halves, Float.floatToFloat16(1));
        return MemorySegment.ofArray(halves);
    }

    /** Of each of the 8 channels, the filter covers 4 elements at a corner, 6 at an edge and 9 elsewhere. */
    private void assertConvolved(Buffer result) {
        assertThat(download(result).toArray(ValueLayout.JAVA_SHORT))
                .containsOnly(Float.floatToFloat16(32), Float.floatToFloat16(48), Float.floatToFloat16(72));
    }

    @Test
    void aDescriptorIsBuiltFromAttributes() {
        Descriptor tensor = cudnn.newDescriptor(DescriptorType.TENSOR);
        tensor.set(Attributes.TENSOR_DATA_TYPE, DataType.FLOAT);
        tensor.set(Attributes.TENSOR_DIMENSIONS, 1, 8, 8);
        tensor.set(Attributes.TENSOR_STRIDES, 64, 8, 1);
        tensor.set(Attributes.TENSOR_UNIQUE_ID, 1);
        tensor.set(Attributes.TENSOR_BYTE_ALIGNMENT, 16);
        tensor.finish();

        try (tensor) {
            assertThat(tensor.getAll(Attributes.TENSOR_STRIDES)).containsExactly(64L, 8L, 1L);
        }
    }
}
