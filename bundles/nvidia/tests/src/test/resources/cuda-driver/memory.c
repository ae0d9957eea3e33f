/* The stream-ordered allocator, peers and tensor maps. A device's default pool is its context under another type. */
#include "standin.h"

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, CUDA_ERROR_INVALID_DEVICE);
    *pool = (CUmemoryPool)&contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream) {
    ENTER_CONTEXT();
    USE(stream, STREAM);
    REQUIRE((CUcontext)pool == current(), CUDA_ERROR_INVALID_VALUE);
    void *start;
    CUresult status = allocate(MEMORY, &start, bytes);
    REQUIRE(status == CUDA_SUCCESS, status);
    allocation_at(start)->pooled = allocation_at(start)->pending = true;
    *address = (CUdeviceptr)start;
    return enqueue(stream, (struct work){.what = ALLOCATE, .to = start});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    ENTER_CONTEXT();
    REQUIRE(is_allocated((void *)address, 1), violation("memory was freed twice"));
    return enqueue(stream, (struct work){.what = FREE, .to = (char *)address});
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count) {
    ENTER_CONTEXT();
    for (size_t i = 0; i < count; i++) {
        CUmemLocation user = access[i].location;
        REQUIRE(user.type == CU_MEM_LOCATION_TYPE_DEVICE && user.id >= 0 && user.id < DEVICES, CUDA_ERROR_INVALID_VALUE);
        ((CUcontext)pool)->pool_admits[user.id] = access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *possible, CUdevice device, CUdevice peer) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES && peer >= 0 && peer < DEVICES, CUDA_ERROR_INVALID_DEVICE);
    *possible = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(peer != current() && peer->retains > 0, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(!current()->reaches[peer->device], CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    current()->reaches[peer->device] = true;
    return CUDA_SUCCESS;
}

static bool is_device_memory_of(CUcontext context, CUdeviceptr address, size_t bytes) {
    struct allocation *memory = allocation_at((char *)address);
    return is_allocated((char *)address, bytes) && memory->is.kind == MEMORY && memory->is.context == context;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream) {
    ENTER_CONTEXT();
    REQUIRE(is_device_memory_of(to_context, to, bytes) && is_device_memory_of(from_context, from, bytes),
            CUDA_ERROR_INVALID_VALUE);
    return enqueue(stream, (struct work){.what = COPY, .to = (char *)to, .from = (char *)from, .bytes = bytes});
}

_Static_assert(sizeof(struct tensor_map) <= sizeof(CUtensorMap), "the map must fit");

/* It checks the rules in cuda.h, and takes neither interleaved layouts nor steps. */
CUresult cuTensorMapEncodeTiled(CUtensorMap *encoded, CUtensorMapDataType type, cuuint32_t rank, void *data,
                                const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *tile,
                                const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
    static const size_t sizes[] = {
        [CU_TENSOR_MAP_DATA_TYPE_UINT8] = 1,   [CU_TENSOR_MAP_DATA_TYPE_UINT16] = 2,  [CU_TENSOR_MAP_DATA_TYPE_UINT32] = 4,
        [CU_TENSOR_MAP_DATA_TYPE_INT32] = 4,   [CU_TENSOR_MAP_DATA_TYPE_UINT64] = 8,  [CU_TENSOR_MAP_DATA_TYPE_INT64] = 8,
        [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = 2, [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = 4, [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = 8,
        [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = 2};
    ENTER_CONTEXT();
    REQUIRE((size_t)encoded % 64 == 0 && (size_t)data % 16 == 0 && rank >= 1 && rank <= 5, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(type <= CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(swizzle <= CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CUDA_ERROR_INVALID_VALUE);
    struct tensor_map map = {.data = data, .element = sizes[type], .rank = rank, .fills_with_nan = fill};
    size_t row = tile[0] * map.element;
    REQUIRE(row % 16 == 0 && (swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row <= 16u << swizzle), CUDA_ERROR_INVALID_VALUE);
    for (unsigned i = 0; i < rank; i++) {
        REQUIRE(extents[i] > 0 && extents[i] <= 1ULL << 32 && tile[i] > 0 && tile[i] <= 256, CUDA_ERROR_INVALID_VALUE);
        REQUIRE(steps[i] == 1 && (i == 0 || (strides[i - 1] % 16 == 0 && strides[i - 1] < 1ULL << 40)), CUDA_ERROR_INVALID_VALUE);
        map.extents[i] = extents[i];
        map.strides[i] = i == 0 ? map.element : strides[i - 1];
        map.tile[i] = tile[i];
    }
    memcpy(encoded, &map, sizeof map);
    return CUDA_SUCCESS;
}
