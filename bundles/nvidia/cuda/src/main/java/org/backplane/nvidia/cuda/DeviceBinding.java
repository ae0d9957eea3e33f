package org.backplane.nvidia.cuda;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.Binding;
import org.backplane.binding.Out;
import org.backplane.binding.Symbol;

/**
 * The devices, contexts, memory, streams and events of {@code cuda.h}. A handle is a {@code long}.
 *
 * <p>The names are exact: the driver keeps old ones for old binaries, and a plain name may have 32-bit sizes.
 */
@Binding
interface DeviceBinding extends VersionedBinding {
    int CUDA_ERROR_NOT_READY = 600;
    int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
    int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
    int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
    int CU_MEMHOSTALLOC_PORTABLE = 1;
    int CU_MEMHOSTREGISTER_PORTABLE = 1;
    int CU_STREAM_NON_BLOCKING = 1;
    int CU_EVENT_DEFAULT = 0;

    int cuDeviceGet(@Out int[] device, int ordinal);

    int cuDeviceGetName(@Out byte[] name, int length, int device);

    int cuDeviceGetAttribute(@Out int[] value, int attribute, int device);

    @Symbol("cuDeviceTotalMem_v2")
    int cuDeviceTotalMem(@Out long[] bytes, int device);

    int cuDevicePrimaryCtxRetain(@Out long[] context, int device);

    @Symbol("cuDevicePrimaryCtxRelease_v2")
    int cuDevicePrimaryCtxRelease(int device);

    @Symbol("cuCtxPushCurrent_v2")
    int cuCtxPushCurrent(long context);

    @Symbol("cuCtxPopCurrent_v2")
    int cuCtxPopCurrent(MemorySegment context);

    @Symbol("cuMemGetInfo_v2")
    int cuMemGetInfo(@Out long[] free, @Out long[] total);

    @Symbol("cuMemAlloc_v2")
    int cuMemAlloc(@Out long[] address, long bytes);

    @Symbol("cuMemFree_v2")
    int cuMemFree(long address);

    int cuMemHostAlloc(@Out long[] address, long bytes, int flags);

    int cuMemFreeHost(long address);

    @Symbol("cuMemHostRegister_v2")
    int cuMemHostRegister(long address, long bytes, int flags);

    int cuMemHostUnregister(long address);

    int cuMemcpyAsync(long to, long from, long bytes, long stream);

    int cuMemsetD8Async(long address, byte value, long bytes, long stream);

    int cuStreamCreate(@Out long[] stream, int flags);

    @Symbol("cuStreamDestroy_v2")
    int cuStreamDestroy(long stream);

    int cuStreamSynchronize(long stream);

    int cuStreamQuery(long stream);

    int cuStreamWaitEvent(long stream, long event, int flags);

    int cuEventCreate(@Out long[] event, int flags);

    @Symbol("cuEventDestroy_v2")
    int cuEventDestroy(long event);

    int cuEventRecord(long event, long stream);

    int cuEventQuery(long event);

    int cuEventSynchronize(long event);

    @Symbol(before = "13")
    @Symbol(value = "cuEventElapsedTime_v2", since = "13")
    int cuEventElapsedTime(@Out float[] milliseconds, long start, long end);
}
