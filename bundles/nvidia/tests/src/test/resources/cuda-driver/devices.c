/* Start-up, devices, contexts and memory, and what tests ask of the stand-in. */
#include "quarantine.h"
#include "standin.h"

#ifndef INIT_STATUS
#define INIT_STATUS CUDA_SUCCESS
#endif

#define TOTAL_MEMORY (1UL << 30)
#define DEEPEST 16

pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

struct CUctx_st contexts[DEVICES] = {{.device = 0}, {.device = 1}};
static __thread CUcontext stack[DEEPEST];
static __thread int depth;
static struct object *newest;
static bool initialized;
static int violations;
static char failing[64];
static CUresult failure;

int lock(void) { return pthread_mutex_lock(&big_lock); }

void unlock(int *unused) { pthread_mutex_unlock(&big_lock); }

CUresult injected(const char *function) {
    if (failing[0] == '*') return failure;
    if (strcmp(failing, function) != 0) return CUDA_SUCCESS;
    failing[0] = 0;
    return failure;
}

CUcontext current(void) { return depth ? stack[depth - 1] : NULL; }

CUresult violation(const char *what) {
    fprintf(stderr, "stand-in driver: %s\n", what);
    violations++;
    return CUDA_ERROR_INVALID_HANDLE;
}

void *make(enum kind kind, size_t size) {
    struct object *made = calloc(1, size);
    *made = (struct object){.kind = kind, .context = current(), .older = newest};
    return newest = made;
}

void bury(void *handle) {
    ((struct object *)handle)->dead = true;
    struct object *forgotten = quarantine(handle), **link = &newest;
    if (!forgotten) return;
    while (*link != forgotten) link = &(*link)->older;
    *link = forgotten->older;
    if (forgotten->kind <= PINNED) free(((struct allocation *)forgotten)->start);
    free(forgotten);
}

bool is_live(const void *handle, enum kind kind) {
    for (struct object *each = newest; each; each = each->older)
        if (each == handle) return each->kind == kind && !each->dead;
    return false;
}

struct allocation *allocation_at(const char *address) {
    for (struct object *each = newest; each; each = each->older) {
        struct allocation *memory = (struct allocation *)each;
        if (each->kind <= PINNED && address >= memory->start && address < memory->start + memory->bytes) return memory;
    }
    return NULL;
}

bool is_pageable(const void *address) { return !allocation_at(address); }

bool is_allocated(const void *address, size_t bytes) {
    struct allocation *memory = allocation_at(address);
    return memory && !memory->is.dead && bytes <= (size_t)(memory->start + memory->bytes - (const char *)address);
}

bool is_pending(const void *address) { return !is_pageable(address) && allocation_at(address)->pending; }

/* Whether a kernel of this context may touch the memory now. */
bool is_reachable(const void *address, size_t bytes, CUcontext from) {
    if (!is_allocated(address, bytes) || is_pending(address)) return false;
    struct allocation *memory = allocation_at(address);
    CUcontext owner = memory->is.context;
    return memory->is.kind == PINNED || owner == from ||
           (memory->pooled ? owner->pool_admits[from->device] : from->reaches[owner->device]);
}

/* Makes the next call of a function, by its exact symbol, return this status. With "*" all calls do from now on,
   as after a kernel's fault. */
void standin_fail(const char *function, int status) {
    lock();
    snprintf(failing, sizeof failing, "%s", function);
    failure = status;
    unlock(NULL);
}

int standin_violations(void) { return violations; }

/* Counts what was made and not released. Functions, nodes and the NULL stream go with their owners. */
int standin_live_objects(void) {
    int count = 0;
    lock();
    for (struct object *each = newest; each; each = each->older)
        count += !each->dead && each->kind != FUNCTION && each->kind != NODE && (void *)each != each->context->null_stream;
    unlock(NULL);
    return count;
}

int standin_retains(void) { return contexts[0].retains + contexts[1].retains; }

CUresult cuDriverGetVersion(int *version) {
    REQUIRE(INIT_STATUS != CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY);
    *version = VERSION;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    ENTER();
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    initialized = INIT_STATUS == CUDA_SUCCESS;
    return INIT_STATUS;
}

/* NVRTC asks a loaded driver for its private cache through this, and crashes if the function is missing. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return CUDA_ERROR_NOT_SUPPORTED; }

#define KNOWN(status, text) {status, #status, text}
static const struct {
    CUresult status;
    const char *name, *text;
} statuses[] = {
    KNOWN(CUDA_SUCCESS, "no error"),
    KNOWN(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    KNOWN(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    KNOWN(CUDA_ERROR_INVALID_CONTEXT, "no such context"),
    KNOWN(CUDA_ERROR_NO_BINARY_FOR_GPU, "no code for this device"),
    KNOWN(CUDA_ERROR_INVALID_PTX, "the PTX does not compile"),
    KNOWN(CUDA_ERROR_INVALID_HANDLE, "no such handle"),
    KNOWN(CUDA_ERROR_ILLEGAL_ADDRESS, "a bad address"),
    KNOWN(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    KNOWN(CUDA_ERROR_INVALID_CLUSTER_SIZE, "no such cluster size"),
    KNOWN(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "another kernel module"),
};

static CUresult describe(CUresult status, const char **out, bool name) {
    REQUIRE(INIT_STATUS != CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY);
    *out = NULL;
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        if (statuses[i].status == status) *out = name ? statuses[i].name : statuses[i].text;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult status, const char **name) { return describe(status, name, true); }

CUresult cuGetErrorString(CUresult status, const char **text) { return describe(status, text, false); }

#define ENTER_DEVICE(device) \
    ENTER(); \
    REQUIRE(initialized, CUDA_ERROR_NOT_INITIALIZED); \
    REQUIRE(device >= 0 && device < DEVICES, CUDA_ERROR_INVALID_DEVICE)

CUresult cuDeviceGetCount(int *count) {
    ENTER_DEVICE(0);
    *count = DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    ENTER_DEVICE(device);
    snprintf(name, length, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

/* Device 0 is sm_90. Device 1 is sm_200, which is newer than any NVRTC. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER_DEVICE(device);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = device == 0 ? 9 : 20; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = PROCESSORS; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *value = 1; break;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: *value = 32; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    ENTER_DEVICE(device);
    *bytes = TOTAL_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER_DEVICE(device);
    *context = &contexts[device];
    contexts[device].retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER_DEVICE(device);
    REQUIRE(contexts[device].retains > 0, violation("a release too many"));
    if (--contexts[device].retains == 0)
        for (int peer = 0; peer < DEVICES; peer++) contexts[device].reaches[peer] = contexts[peer].reaches[device] = false;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER();
    REQUIRE((context == &contexts[0] || context == &contexts[1]) && depth < DEEPEST, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(context->retains > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    ENTER();
    REQUIRE(depth > 0, violation("a pop on a thread that has no context"));
    if (context) *context = current();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
    REQUIRE(context == &contexts[0] || context == &contexts[1], CUDA_ERROR_INVALID_CONTEXT);
    stack[depth ? depth - 1 : depth++] = context;
    pthread_mutex_lock(&creating);
    CUresult status = context->null_stream ? CUDA_SUCCESS : cuStreamCreate(&context->null_stream, 0);
    pthread_mutex_unlock(&creating);
    return status;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = current();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    ENTER_CONTEXT();
    *device = current()->device;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    ENTER_CONTEXT();
    *total = TOTAL_MEMORY;
    *free = TOTAL_MEMORY - current()->allocated;
    return CUDA_SUCCESS;
}

CUresult allocate(enum kind kind, void **address, size_t bytes) {
    REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(bytes <= TOTAL_MEMORY - current()->allocated, CUDA_ERROR_OUT_OF_MEMORY);
    struct allocation *memory = make(kind, sizeof *memory);
    *address = memory->start = aligned_alloc(256, (bytes / 256 + 1) * 256);
    memset(memory->start, 0xa5, memory->bytes = bytes);
    if (kind == MEMORY) current()->allocated += bytes;
    return CUDA_SUCCESS;
}

/* Unlike the real driver's, it does not wait for queued work. That is not promised, so nothing may rely on it. */
CUresult release(enum kind kind, void *address) {
    struct allocation *memory = allocation_at(address);
    REQUIRE(memory && memory->start == address, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(is_live(memory, kind), violation("memory was freed twice, or as the wrong kind"));
    if (kind == MEMORY) memory->is.context->allocated -= memory->bytes;
    memset(memory->start, 0xdd, memory->bytes);
    bury(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    ENTER_CONTEXT();
    void *start = NULL;
    CUresult status = allocate(MEMORY, &start, bytes);
    *address = (CUdeviceptr)start;
    return status;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == CU_MEMHOSTALLOC_PORTABLE, CUDA_ERROR_INVALID_VALUE);
    return allocate(PINNED, address, bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER_CONTEXT();
    return release(MEMORY, (void *)address);
}

CUresult cuMemHostRegister(void *address, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == CU_MEMHOSTREGISTER_PORTABLE && address && bytes > 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(is_pageable(address), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    struct allocation *memory = make(PINNED, sizeof *memory);
    memory->start = address;
    memory->bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address) {
    ENTER_CONTEXT();
    struct allocation *memory = allocation_at(address);
    REQUIRE(memory && memory->start == address && is_live(memory, PINNED), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    memory->start = NULL; /* It is the caller's to free. */
    memory->bytes = 0;
    bury(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
    ENTER_CONTEXT();
    return release(PINNED, address);
}
