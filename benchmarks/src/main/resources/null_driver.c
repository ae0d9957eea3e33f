/* A CUDA driver whose functions do nothing, so that a benchmark measures their caller alone. It has one device. */
#include <stddef.h>

enum { SUCCESS, INVALID_VALUE };

static char *unused = (char *)4096;

/* Each handle and allocation is an address of its own that is never used. */
#define MAKES(name) \
    int name(void **made) { return *made = unused += 4096, SUCCESS; }
MAKES(cuDevicePrimaryCtxRetain) MAKES(cuMemAlloc_v2) MAKES(cuStreamCreate) MAKES(cuModuleLoadDataEx) MAKES(cuModuleGetFunction)

int cuDriverGetVersion(int *version) { return *version = 13000, SUCCESS; }
int cuDeviceGetCount(int *count) { return *count = 1, SUCCESS; }
int cuDeviceGetAttribute(int *value, int attribute) { return *value = attribute == 75 /* major */ ? 9 : 0, SUCCESS; }
int cuGetErrorName(void) { return INVALID_VALUE; }
int cuGetErrorString(void) { return INVALID_VALUE; }
int cuGetExportTable(void) { return INVALID_VALUE; }

/* Every kernel is SAXPY. */
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
    return *size = index == 1 || index == 2 ? sizeof(float *) : sizeof(int), index < 4 ? SUCCESS : INVALID_VALUE;
}

#define NOTHING(name) \
    int name(void) { return SUCCESS; }
NOTHING(cuInit) NOTHING(cuDeviceGet) NOTHING(cuDeviceGetName) NOTHING(cuDeviceTotalMem_v2)
NOTHING(cuDevicePrimaryCtxRelease_v2) NOTHING(cuCtxPushCurrent_v2) NOTHING(cuCtxPopCurrent_v2)
NOTHING(cuMemGetInfo_v2) NOTHING(cuMemFree_v2) NOTHING(cuMemHostAlloc) NOTHING(cuMemFreeHost) NOTHING(cuMemcpyAsync)
NOTHING(cuMemsetD8Async) NOTHING(cuStreamDestroy_v2) NOTHING(cuStreamSynchronize) NOTHING(cuStreamQuery)
NOTHING(cuStreamWaitEvent) NOTHING(cuEventCreate) NOTHING(cuEventDestroy_v2) NOTHING(cuEventRecord)
NOTHING(cuEventQuery) NOTHING(cuEventSynchronize) NOTHING(cuEventElapsedTime_v2) NOTHING(cuModuleUnload)
NOTHING(cuFuncGetAttribute) NOTHING(cuFuncSetAttribute) NOTHING(cuFuncSetCacheConfig) NOTHING(cuLaunchKernel)
NOTHING(cuGraphCreate) NOTHING(cuGraphClone) NOTHING(cuGraphDestroy) NOTHING(cuGraphGetNodes)
NOTHING(cuGraphGetRootNodes) NOTHING(cuGraphNodeGetDependentNodes_v2) NOTHING(cuGraphNodeGetType)
NOTHING(cuGraphAddMemcpyNode) NOTHING(cuGraphMemcpyNodeSetParams) NOTHING(cuGraphAddMemsetNode)
NOTHING(cuGraphMemsetNodeSetParams) NOTHING(cuGraphAddChildGraphNode) NOTHING(cuGraphChildGraphNodeGetGraph)
NOTHING(cuGraphInstantiateWithFlags) NOTHING(cuGraphLaunch) NOTHING(cuGraphExecDestroy)
NOTHING(cuStreamBeginCapture_v2) NOTHING(cuStreamEndCapture) NOTHING(cuMemHostRegister_v2) NOTHING(cuMemHostUnregister)
