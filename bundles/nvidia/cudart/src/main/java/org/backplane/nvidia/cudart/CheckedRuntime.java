package org.backplane.nvidia.cudart;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntSupplier;
import java.util.function.ToIntFunction;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.nvidia.runtime.MemoryCopy;
import org.backplane.nvidia.runtime.MemoryFill;
import org.backplane.nvidia.runtime.RuntimeDeviceProperties;
import org.backplane.spi.CallThreads;
import org.jspecify.annotations.Nullable;

/** The contract over the binding: status codes become exceptions, and the version chooses between signatures. */
record CheckedRuntime(CudartBinding cudart, LibraryVersion version, CallThreads threads) implements CudaRuntime {
    private static final int EDGE_BYTES = 8;

    /** A function that gives a count when it has no array, and otherwise fills that. */
    private interface NodeQuery {
        int call(long @Nullable [] nodes, long[] count);
    }

    @Override
    public Optional<LibraryVersion> driverVersion() {
        int[] number = new int[1];
        check("cudaDriverGetVersion", cudart.cudaDriverGetVersion(number));
        return number[0] == 0 ? Optional.empty() : Optional.of(CudartBinding.versionOf(number[0]));
    }

    @Override
    public String errorName(int status) {
        return cudart.cudaGetErrorName(status);
    }

    @Override
    public String errorString(int status) {
        return requireNonNull(cudart.cudaGetErrorString(status));
    }

    @Override
    public int deviceCount() {
        int[] count = new int[1];
        blocking("cudaGetDeviceCount", () -> cudart.cudaGetDeviceCount(count));
        return count[0];
    }

    @Override
    public int currentDevice() {
        int[] device = new int[1];
        check("cudaGetDevice", cudart.cudaGetDevice(device));
        return device[0];
    }

    @Override
    public RuntimeDeviceProperties deviceProperties(int device) {
        DevicePropertiesBinding.Fields fields = readProperties(device);
        ByteBuffer uuid = ByteBuffer.wrap(fields.uuid());
        return new RuntimeDeviceProperties(
                fields.name(),
                new UUID(uuid.getLong(), uuid.getLong()),
                fields.major() * 10 + fields.minor(),
                fields.multiProcessorCount(),
                fields.warpSize(),
                fields.maxThreadsPerBlock(),
                dim3(fields.maxThreadsDim()),
                dim3(fields.maxGridSize()),
                fields.regsPerBlock(),
                fields.totalGlobalMem(),
                fields.totalConstMem(),
                fields.sharedMemPerBlock(),
                fields.sharedMemPerBlockOptin(),
                fields.l2CacheSize());
    }

    private DevicePropertiesBinding.Fields readProperties(int device) {
        if (cudart.isCuda13()) {
            var out = new DevicePropertiesBinding.Properties13[1];
            blocking("cudaGetDeviceProperties", () -> cudart.deviceProperties13(out, device));
            return out[0];
        }
        var out = new DevicePropertiesBinding.Properties12[1];
        blocking("cudaGetDeviceProperties", () -> cudart.deviceProperties12(out, device));
        return out[0];
    }

    private static Dim3 dim3(int[] sizes) {
        return new Dim3(sizes[0], sizes[1], sizes[2]);
    }

    @Override
    public void synchronizeDevice() {
        blocking("cudaDeviceSynchronize", cudart::cudaDeviceSynchronize);
    }

    @Override
    public EventHandle unsafeCreateEvent() {
        return new EventHandle(result("cudaEventCreate", cudart::cudaEventCreate));
    }

    @Override
    public void unsafeRecordEvent(EventHandle event, StreamHandle stream) {
        check("cudaEventRecord", cudart.cudaEventRecord(event.address(), stream.address()));
    }

    @Override
    public void unsafeSynchronizeEvent(EventHandle event) {
        blocking("cudaEventSynchronize", () -> cudart.cudaEventSynchronize(event.address()));
    }

    @Override
    public Duration unsafeElapsedTime(EventHandle start, EventHandle end) {
        float[] millis = new float[1];
        check("cudaEventElapsedTime", cudart.cudaEventElapsedTime(millis, start.address(), end.address()));
        return Duration.ofNanos(Math.round(millis[0] * 1e6));
    }

    @Override
    public void unsafeDestroyEvent(EventHandle event) {
        check("cudaEventDestroy", cudart.cudaEventDestroy(event.address()));
    }

    @Override
    public void unsafeCopy(MemoryCopy copy, StreamHandle stream) {
        // With host memory that is not pinned, it waits for the stream.
        blocking(
                "cudaMemcpyAsync",
                () -> cudart.cudaMemcpyAsync(copy.to(), copy.from(), copy.bytes(), kindOf(copy), stream.address()));
    }

    @Override
    public void unsafeFill(long address, byte value, long bytes, StreamHandle stream) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a fill cannot have " + bytes + " bytes: give 0 or more");
        }
        check("cudaMemsetAsync", cudart.cudaMemsetAsync(address, Byte.toUnsignedInt(value), bytes, stream.address()));
    }

    @Override
    public NodeHandle unsafeAddCopyNode(GraphHandle graph, List<NodeHandle> after, MemoryCopy copy) {
        List<NodeHandle> nodes = List.copyOf(after);
        return new NodeHandle(result(
                "cudaGraphAddMemcpyNode1D",
                node -> cudart.cudaGraphAddMemcpyNode1D(
                        node,
                        graph.address(),
                        addresses(nodes),
                        nodes.size(),
                        copy.to(),
                        copy.from(),
                        copy.bytes(),
                        kindOf(copy))));
    }

    @Override
    public NodeHandle unsafeAddFillNode(GraphHandle graph, List<NodeHandle> after, MemoryFill fill) {
        List<NodeHandle> nodes = List.copyOf(after);
        return new NodeHandle(result(
                "cudaGraphAddMemsetNode",
                node -> cudart.cudaGraphAddMemsetNode(
                        node, graph.address(), addresses(nodes), nodes.size(), struct(fill))));
    }

    @Override
    public NodeHandle unsafeAddChildNode(GraphHandle graph, List<NodeHandle> after, GraphHandle child) {
        List<NodeHandle> nodes = List.copyOf(after);
        return new NodeHandle(result(
                "cudaGraphAddChildGraphNode",
                node -> cudart.cudaGraphAddChildGraphNode(
                        node, graph.address(), addresses(nodes), nodes.size(), child.address())));
    }

    @Override
    public void unsafeUpdateCopyNode(NodeHandle node, MemoryCopy copy) {
        check(
                "cudaGraphMemcpyNodeSetParams1D",
                cudart.cudaGraphMemcpyNodeSetParams1D(
                        node.address(), copy.to(), copy.from(), copy.bytes(), kindOf(copy)));
    }

    @Override
    public void unsafeUpdateFillNode(NodeHandle node, MemoryFill fill) {
        check("cudaGraphMemsetNodeSetParams", cudart.cudaGraphMemsetNodeSetParams(node.address(), struct(fill)));
    }

    @Override
    public List<NodeHandle> unsafeRootNodes(GraphHandle graph) {
        return nodes(
                "cudaGraphGetRootNodes", (nodes, count) -> cudart.cudaGraphGetRootNodes(graph.address(), nodes, count));
    }

    @Override
    public List<NodeHandle> unsafeDependentNodes(NodeHandle node) {
        return nodes("cudaGraphNodeGetDependentNodes", (nodes, count) -> {
            if (!cudart.isCuda13()) {
                return cudart.dependentNodes12(node.address(), nodes, count);
            }
            // Without room for the edges, the call fails if one of them is not of the default kind.
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment edges = nodes == null ? null : arena.allocate((long) nodes.length * EDGE_BYTES);
                return cudart.dependentNodes13(node.address(), nodes, edges, count);
            }
        });
    }

    @Override
    public GraphHandle unsafeChildGraph(NodeHandle node) {
        return new GraphHandle(result(
                "cudaGraphChildGraphNodeGetGraph",
                graph -> cudart.cudaGraphChildGraphNodeGetGraph(node.address(), graph)));
    }

    @Override
    public void unsafeDestroyGraph(GraphHandle graph) {
        check("cudaGraphDestroy", cudart.cudaGraphDestroy(graph.address()));
    }

    private static int kindOf(MemoryCopy copy) {
        return switch (copy.kind()) {
            case HOST_TO_HOST -> CudartBinding.cudaMemcpyHostToHost;
            case HOST_TO_DEVICE -> CudartBinding.cudaMemcpyHostToDevice;
            case DEVICE_TO_HOST -> CudartBinding.cudaMemcpyDeviceToHost;
            case DEVICE_TO_DEVICE -> CudartBinding.cudaMemcpyDeviceToDevice;
            case DEFAULT -> CudartBinding.cudaMemcpyDefault;
        };
    }

    private static CudartBinding.cudaMemsetParams struct(MemoryFill fill) {
        return new CudartBinding.cudaMemsetParams(
                fill.address(), fill.pitch(), fill.value(), fill.elementBytes(), fill.width(), fill.height());
    }

    private static long @Nullable [] addresses(List<NodeHandle> nodes) {
        return nodes.isEmpty()
                ? null
                : nodes.stream().mapToLong(NodeHandle::address).toArray();
    }

    private List<NodeHandle> nodes(String function, NodeQuery query) {
        long[] count = new long[1];
        check(function, query.call(null, count));
        long[] nodes = new long[Math.toIntExact(count[0])];
        if (nodes.length > 0) {
            check(function, query.call(nodes, count));
        }
        return Arrays.stream(nodes).limit(count[0]).mapToObj(NodeHandle::new).toList();
    }

    private long result(String function, ToIntFunction<long[]> call) {
        long[] out = new long[1];
        check(function, call.applyAsInt(out));
        return out[0];
    }

    private void blocking(String function, IntSupplier call) {
        threads.runIfVirtual(() -> check(function, call.getAsInt()));
    }

    /** Call it on the thread that got the status. */
    private void check(String function, int status) {
        if (status != CudartBinding.cudaSuccess) {
            // The thread keeps the failure, and the next library to check a launch would take it for its own.
            cudart.cudaGetLastError();
            throw new NativeCallException(function, status, errorName(status) + " (" + errorString(status) + ")");
        }
    }
}
