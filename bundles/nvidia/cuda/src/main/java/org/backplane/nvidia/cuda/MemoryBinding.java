package org.backplane.nvidia.cuda;

import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;

/** The stream-ordered allocator, peer access and tensor maps of {@code cuda.h}. The backend can serve without them. */
@Binding
interface MemoryBinding {
    int CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704;
    int CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115;
    int CU_MEM_LOCATION_TYPE_DEVICE = 1;
    int CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3;

    int CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0;
    int CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1;
    int CU_TENSOR_MAP_DATA_TYPE_UINT32 = 2;
    int CU_TENSOR_MAP_DATA_TYPE_INT32 = 3;
    int CU_TENSOR_MAP_DATA_TYPE_UINT64 = 4;
    int CU_TENSOR_MAP_DATA_TYPE_INT64 = 5;
    int CU_TENSOR_MAP_DATA_TYPE_FLOAT16 = 6;
    int CU_TENSOR_MAP_DATA_TYPE_FLOAT32 = 7;
    int CU_TENSOR_MAP_DATA_TYPE_FLOAT64 = 8;
    int CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 = 9;
    int CU_TENSOR_MAP_INTERLEAVE_NONE = 0;
    int CU_TENSOR_MAP_SWIZZLE_NONE = 0;
    int CU_TENSOR_MAP_SWIZZLE_32B = 1;
    int CU_TENSOR_MAP_SWIZZLE_64B = 2;
    int CU_TENSOR_MAP_SWIZZLE_128B = 3;
    int CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2;
    int CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0;
    int CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA = 1;

    @Struct
    record CUmemLocation(int type, int id) {}

    @Struct
    record CUmemAccessDesc(CUmemLocation location, int flags) {}

    @OptionalFunction
    int cuDeviceGetDefaultMemPool(@Out long[] pool, int device);

    @OptionalFunction
    int cuMemAllocFromPoolAsync(@Out long[] address, long bytes, long pool, long stream);

    @Supports("cuMemAllocFromPoolAsync")
    boolean hasMemoryPools();

    @OptionalFunction
    int cuMemFreeAsync(long address, long stream);

    @OptionalFunction
    int cuMemPoolSetAccess(long pool, @ByPointer CUmemAccessDesc access, long count);

    @OptionalFunction
    int cuDeviceCanAccessPeer(@Out int[] possible, int device, int peer);

    @OptionalFunction
    int cuCtxEnablePeerAccess(long peerContext, int flags);

    @OptionalFunction
    int cuMemcpyPeerAsync(long to, long toContext, long from, long fromContext, long bytes, long stream);

    @OptionalFunction
    int cuTensorMapEncodeTiled(
            long map,
            int type,
            int rank,
            long address,
            long extents,
            long strides,
            long tile,
            long steps,
            int interleave,
            int swizzle,
            int promotion,
            int fill);
}
