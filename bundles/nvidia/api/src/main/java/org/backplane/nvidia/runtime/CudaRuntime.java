package org.backplane.nvidia.runtime;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.backplane.api.Contract;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.device.Device;
import org.backplane.nvidia.Cuda;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A thin binding of the CUDA runtime, the same for CUDA 12 and 13. It is thread-safe.
 *
 * <p>It loads with no driver. A failure is a {@link NativeCallException} with its {@code cudaError_t}. The current
 * device belongs to the OS thread, so choose it with {@link Device#call}.
 *
 * <p>The unsafe methods trust their handles and addresses as C does, and keep nothing alive: a wrong or destroyed one can
 * crash the JVM. {@link Cuda} has checked streams, events and graphs.
 */
@Contract
@ProviderType
public interface CudaRuntime {
    /** A {@code cudaGraph_t}, which is also a {@code CUgraph}. */
    record GraphHandle(long address) {}

    /** A {@code cudaGraphNode_t}. */
    record NodeHandle(long address) {}

    /** A {@code cudaEvent_t}. */
    record EventHandle(long address) {}

    /** A {@code cudaStream_t}, which is also a {@code CUstream}. Address 0 is the default stream. */
    record StreamHandle(long address) {}

    /** Returns the version of the runtime, such as {@code 13.0}. */
    LibraryVersion version();

    /** Returns the newest CUDA version that the driver supports, if there is a driver. */
    Optional<LibraryVersion> driverVersion();

    /** Returns the name of a {@code cudaError_t}, such as {@code cudaErrorInsufficientDriver}. */
    String errorName(int status);

    String errorString(int status);

    /** Returns the number of devices. It fails with status 35 if there is no driver, and 100 if there is no device. */
    int deviceCount();

    int currentDevice();

    RuntimeDeviceProperties deviceProperties(int device);

    /** Waits for all work on the current device. */
    void synchronizeDevice();

    /** Unsafe: makes an event on the current device, which only {@link #unsafeDestroyEvent} releases. */
    EventHandle unsafeCreateEvent();

    void unsafeRecordEvent(EventHandle event, StreamHandle stream);

    void unsafeSynchronizeEvent(EventHandle event);

    Duration unsafeElapsedTime(EventHandle start, EventHandle end);

    void unsafeDestroyEvent(EventHandle event);

    /** Unsafe: {@code cudaMemcpyAsync}. */
    void unsafeCopy(MemoryCopy copy, StreamHandle stream);

    /** Unsafe: {@code cudaMemsetAsync}. */
    void unsafeFill(long address, byte value, long bytes, StreamHandle stream);

    NodeHandle unsafeAddCopyNode(GraphHandle graph, List<NodeHandle> after, MemoryCopy copy);

    NodeHandle unsafeAddFillNode(GraphHandle graph, List<NodeHandle> after, MemoryFill fill);

    /** Unsafe: adds a copy of another graph. */
    NodeHandle unsafeAddChildNode(GraphHandle graph, List<NodeHandle> after, GraphHandle child);

    void unsafeUpdateCopyNode(NodeHandle node, MemoryCopy copy);

    void unsafeUpdateFillNode(NodeHandle node, MemoryFill fill);

    List<NodeHandle> unsafeRootNodes(GraphHandle graph);

    List<NodeHandle> unsafeDependentNodes(NodeHandle node);

    /** Unsafe: returns the graph inside a child node, which stays the node's. */
    GraphHandle unsafeChildGraph(NodeHandle node);

    void unsafeDestroyGraph(GraphHandle graph);
}
