/*
 * A stand-in for the CUDA runtime on the stand-in driver, for tests alone. Compiled against the headers of 12 or of 13,
 * it has that version's symbols, signatures and layouts.
 */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <string.h>

#ifndef VERSION
#define VERSION CUDART_VERSION
#endif

/* A thread keeps its latest failure until it is asked for. */
static _Thread_local cudaError_t last_error;

static cudaError_t noted(cudaError_t status) { return status == cudaSuccess ? status : (last_error = status); }

cudaError_t cudaGetLastError(void) {
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

/* The statuses that the stand-in driver gives have the same numbers in both APIs. */
#define FORWARD(call) return noted((cudaError_t)(call))

cudaError_t cudaRuntimeGetVersion(int *version) { return *version = VERSION, cudaSuccess; }
cudaError_t cudaDriverGetVersion(int *version) { FORWARD(cuDriverGetVersion(version)); }
cudaError_t cudaGetDeviceCount(int *count) { FORWARD(cuDeviceGetCount(count)); }
cudaError_t cudaGetDevice(int *device) { FORWARD(cuCtxGetDevice(device)); }

/* The runtime retains a device's context at its first use, and keeps it. */
static _Atomic CUcontext retained[2];

cudaError_t cudaSetDevice(int device) {
    CUcontext context, none = NULL;
    if (cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) FORWARD(cudaErrorInvalidDevice);
    if (!atomic_compare_exchange_strong(&retained[device], &none, context)) cuDevicePrimaryCtxRelease(device);
    FORWARD(cuCtxSetCurrent(context));
}

cudaError_t cudaPeekAtLastError(void) { return last_error; }
cudaError_t cudaMalloc(void **address, size_t bytes) { FORWARD(cuMemAlloc((CUdeviceptr *)address, bytes)); }
cudaError_t cudaFree(void *address) { FORWARD(cuMemFree((CUdeviceptr)address)); }
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { FORWARD(cuMemGetInfo(free, total)); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { FORWARD(cuStreamSynchronize(stream)); }

/* TVM's CUDA runtime links with these too, and calls none of them in the tests. */
static cudaError_t unsupported(void) { FORWARD(cudaErrorNotSupported); }
#define UNSUPPORTED(name) cudaError_t standin_##name(void) __asm__(#name) __attribute__((alias("unsupported")));
UNSUPPORTED(cudaDeviceGetAttribute) UNSUPPORTED(cudaMemcpyPeerAsync)
UNSUPPORTED(cudaMallocHost) UNSUPPORTED(cudaFreeHost)
UNSUPPORTED(cudaStreamCreate) UNSUPPORTED(cudaStreamCreateWithFlags) UNSUPPORTED(cudaStreamDestroy)
UNSUPPORTED(cudaStreamWaitEvent) UNSUPPORTED(cudaStreamBeginCapture) UNSUPPORTED(cudaStreamEndCapture)
UNSUPPORTED(cudaGraphInstantiate) UNSUPPORTED(cudaGraphLaunch) UNSUPPORTED(cudaGraphExecDestroy)

const char *cudaGetErrorName(cudaError_t status) { return status == cudaErrorInvalidDevice ? "cudaErrorInvalidDevice" : "cudaErrorOther"; }
const char *cudaGetErrorString(cudaError_t status) { return "an error of the stand-in"; }

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    memset(properties, 0x7f, sizeof *properties);
    if (cuDeviceGetName(properties->name, sizeof properties->name, device) != CUDA_SUCCESS) FORWARD(cudaErrorInvalidDevice);
    cuDeviceGetAttribute(&properties->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    cuDeviceGetAttribute(&properties->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    cuDeviceGetAttribute(&properties->multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    properties->warpSize = 32;
    properties->sharedMemPerBlockOptin = 227 << 10;
    FORWARD(cuDeviceTotalMem(&properties->totalGlobalMem, device));
}

/* The driver cannot list its streams, so this waits for the one that was last given work here. */
static _Atomic cudaStream_t latest;

cudaError_t cudaDeviceSynchronize(void) { FORWARD(latest ? cuStreamSynchronize(latest) : CUDA_SUCCESS); }

cudaError_t cudaEventCreate(cudaEvent_t *event) { FORWARD(cuEventCreate(event, CU_EVENT_DEFAULT)); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { FORWARD(cuEventRecord(event, stream)); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { FORWARD(cuEventSynchronize(event)); }
cudaError_t cudaEventElapsedTime(float *millis, cudaEvent_t start, cudaEvent_t end) { FORWARD(cuEventElapsedTime_v2(millis, start, end)); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { FORWARD(cuEventDestroy(event)); }

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    if (kind > cudaMemcpyDefault) FORWARD(cudaErrorInvalidMemcpyDirection);
    FORWARD(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, latest = stream));
}

cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, cudaStream_t stream) {
    FORWARD(cuMemsetD8Async((CUdeviceptr)address, value, bytes, latest = stream));
}

static CUcontext current(void) {
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

#define COPY \
    &(CUDA_MEMCPY3D) { \
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = (CUdeviceptr)from, .dstMemoryType = CU_MEMORYTYPE_UNIFIED, \
        .dstDevice = (CUdeviceptr)to, .WidthInBytes = bytes, .Height = 1, .Depth = 1 \
    }

#define FILL &(CUDA_MEMSET_NODE_PARAMS){(CUdeviceptr)fill->dst, fill->pitch, fill->value, fill->elementSize, fill->width, fill->height}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                                     void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    FORWARD(cuGraphAddMemcpyNode(node, graph, after, count, COPY, current()));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    FORWARD(cuGraphMemcpyNodeSetParams(node, COPY));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                                   const struct cudaMemsetParams *fill) {
    FORWARD(cuGraphAddMemsetNode(node, graph, after, count, FILL, current()));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams *fill) {
    FORWARD(cuGraphMemsetNodeSetParams(node, FILL));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                                       cudaGraph_t child) {
    FORWARD(cuGraphAddChildGraphNode(node, graph, after, count, child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *graph) { FORWARD(cuGraphChildGraphNodeGetGraph(node, graph)); }
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) { FORWARD(cuGraphGetRootNodes(graph, nodes, count)); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { FORWARD(cuGraphDestroy(graph)); }

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges, size_t *count) {
    FORWARD(cuGraphNodeGetDependentNodes(node, nodes, (CUgraphEdgeData *)edges, count));
}
#else
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
    FORWARD(cuGraphNodeGetDependentNodes(node, nodes, count));
}
#endif
