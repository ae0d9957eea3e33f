package org.backplane.nvidia.cudart;

import java.lang.foreign.MemorySegment;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.InOut;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.VersionSource;
import org.jspecify.annotations.Nullable;

/** The functions of {@code cuda_runtime_api.h} that the backend uses. Handles and addresses are {@code long}. */
@Binding
interface CudartBinding extends DevicePropertiesBinding {
    int cudaSuccess = 0;

    int cudaMemcpyHostToHost = 0;
    int cudaMemcpyHostToDevice = 1;
    int cudaMemcpyDeviceToHost = 2;
    int cudaMemcpyDeviceToDevice = 3;
    int cudaMemcpyDefault = 4;

    @Struct
    record cudaMemsetParams(long dst, long pitch, int value, int elementSize, long width, long height) {}

    /** Refuses a major version whose layouts are not known, before anything is bound by version. */
    @VersionSource
    default LibraryVersion version() {
        int[] number = new int[1];
        int status = cudaRuntimeGetVersion(number);
        if (status != cudaSuccess) {
            String text = cudaGetErrorString(status);
            throw text != null
                    ? new NativeCallException("cudaRuntimeGetVersion", status, text)
                    : new BackendUnavailableException(
                            Finding.Code.MISSING_DEPENDENCY,
                            "this CUDA runtime only forwards to the driver's nvcudart_hybrid64.dll, and found none",
                            "install NVIDIA's driver, release 580 or newer, or use the runtime of CUDA 12");
        }
        LibraryVersion version = versionOf(number[0]);
        if (version.major() != 12 && version.major() != 13) {
            throw new BackendUnavailableException(
                    Finding.Code.VERSION_MISMATCH,
                    "this CUDA runtime is " + version + ", and the backend needs 12 or 13",
                    CudartProvider.INSTALL);
        }
        return version;
    }

    static LibraryVersion versionOf(int number) {
        return LibraryVersion.of(number / 1000, number % 1000 / 10);
    }

    int cudaRuntimeGetVersion(@Out int[] version);

    int cudaDriverGetVersion(@Out int[] version);

    String cudaGetErrorName(int status);

    /** On Windows, CUDA 13's runtime is a part of the driver. Without that, every call fails and this gives null. */
    @Nullable
    String cudaGetErrorString(int status);

    int cudaGetLastError();

    int cudaGetDeviceCount(@Out int[] count);

    int cudaGetDevice(@Out int[] device);

    int cudaDeviceSynchronize();

    int cudaEventCreate(@Out long[] event);

    int cudaEventRecord(long event, long stream);

    int cudaEventSynchronize(long event);

    int cudaEventElapsedTime(@Out float[] millis, long start, long end);

    int cudaEventDestroy(long event);

    int cudaMemcpyAsync(long to, long from, long bytes, int kind, long stream);

    int cudaMemsetAsync(long address, int value, long bytes, long stream);

    int cudaGraphAddMemcpyNode1D(
            @Out long[] node,
            long graph,
            long @Nullable [] after,
            long count,
            long to,
            long from,
            long bytes,
            int kind);

    int cudaGraphAddMemsetNode(
            @Out long[] node, long graph, long @Nullable [] after, long count, @ByPointer cudaMemsetParams fill);

    int cudaGraphAddChildGraphNode(@Out long[] node, long graph, long @Nullable [] after, long count, long child);

    int cudaGraphMemcpyNodeSetParams1D(long node, long to, long from, long bytes, int kind);

    int cudaGraphMemsetNodeSetParams(long node, @ByPointer cudaMemsetParams fill);

    int cudaGraphGetRootNodes(long graph, @Out long @Nullable [] nodes, @InOut long[] count);

    /** CUDA 13 kept the name and put a parameter before the count. */
    @Symbol(value = "cudaGraphNodeGetDependentNodes", before = "13")
    int dependentNodes12(long node, @Out long @Nullable [] nodes, @InOut long[] count);

    @Symbol(value = "cudaGraphNodeGetDependentNodes", since = "13")
    int dependentNodes13(long node, @Out long @Nullable [] nodes, @Nullable MemorySegment edges, @InOut long[] count);

    @Supports("dependentNodes13")
    boolean isCuda13();

    int cudaGraphChildGraphNodeGetGraph(long node, @Out long[] graph);

    int cudaGraphDestroy(long graph);
}
