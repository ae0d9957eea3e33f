/*
 * A stand-in for cuDNN on the stand-in driver, for tests alone. It plans and computes one convolution or matrix product
 * of floats or halves, in the order of its stream. Its engines have the faults that a planner meets in the real ones.
 *
 * What would crash the real library, such as using a destroyed descriptor, is counted as a violation.
 */
#include <cuda.h>
#include <cudnn.h>
#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "quarantine.h"

#ifndef VERSION
#define VERSION CUDNN_VERSION
#endif
#ifndef CUDA_BUILT_WITH
#define CUDA_BUILT_WITH 13000
#endif

#define WORKSPACE 1024
#define MOST 8

/* All compute a product in TF32, as the real ones do. The last has no numerical note, like the real one on cuBLASLt. */
enum engine { NEVER_FINALIZES, NARROWS, ON_TENSOR_CORES, FOR_GRAPHS, NEVER_SUGGESTED, ENGINES };

struct cudnnContext {
    CUcontext context;
    cudaStream_t stream;
    bool dead;
};

struct cudnnFilterStruct {
    size_t bytes;
    int outputs;
};

struct attribute {
    int name, count;
    int64_t values[MOST];
};

typedef struct descriptor {
    int type, attributes;
    bool finalized, dead;
    cudnnHandle_t handle; /* Of a plan, from the first attempt to finalize it. */
    struct attribute set[MOST];
} *descriptor;

struct job {
    descriptor plan, operation;
    void *tensors[3], *workspace;
};

static atomic_int live, violations;
static _Thread_local const char *last_error = "";

int standin_cudnn_live(void) { return live; }
int standin_cudnn_violations(void) { return violations; }

/* As in the real library, NOT_SUPPORTED leaves the last error's text as it was. */
#define REQUIRE(condition, status) \
    if (!(condition)) return last_error = status / 1000 == 3 ? last_error : "not " #condition, status

#define TRUST(condition) \
    if (!(condition)) return atomic_fetch_add(&violations, 1), last_error = "not " #condition, CUDNN_STATUS_INTERNAL_ERROR

static bool is_current(cudnnHandle_t handle) {
    CUcontext current;
    return handle && !handle->dead && cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == handle->context;
}

size_t cudnnGetVersion(void) { return VERSION; }
size_t cudnnGetCudartVersion(void) { return CUDA_BUILT_WITH; }

#if VERSION >= 90000
cudnnStatus_t cudnnGraphVersionCheck(void) { return CUDNN_STATUS_SUCCESS; }

void cudnnGetLastErrorString(char *text, size_t size) {
    snprintf(text, size, "%s", last_error);
    last_error = "";
}
#endif

const char *cudnnGetErrorString(cudnnStatus_t status) {
    return status / 1000 == 2 ? "CUDNN_STATUS_BAD_PARAM" : status / 1000 == 3 ? "CUDNN_STATUS_NOT_SUPPORTED" : "CUDNN_STATUS_OTHER";
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    CUcontext context = NULL;
    REQUIRE(cuCtxGetCurrent(&context) == CUDA_SUCCESS && context, CUDNN_STATUS_NOT_INITIALIZED);
    *handle = calloc(1, sizeof **handle);
    (*handle)->context = context;
    live++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    TRUST(is_current(handle));
    handle->dead = true;
    live--;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    TRUST(is_current(handle));
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *stream) {
    TRUST(!handle->dead);
    *stream = handle->stream;
    return CUDNN_STATUS_SUCCESS;
}

static struct attribute *slot(descriptor owner, int name) {
    for (int i = 0; i < owner->attributes; i++)
        if (owner->set[i].name == name) return &owner->set[i];
    if (owner->attributes == MOST) abort();
    owner->set[owner->attributes].name = name;
    return &owner->set[owner->attributes++];
}

#define ALL(owner, name) (slot(owner, CUDNN_ATTR_##name)->values)
#define ONE(owner, name) (ALL(owner, name)[0])
#define CHILD(owner, name) alive((descriptor)ONE(owner, name))

static descriptor alive(descriptor child) {
    violations += child->dead;
    return child;
}

static bool is_wide(cudnnBackendAttributeType_t type) {
    return type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_HANDLE ||
           type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t *made) {
    descriptor fresh = *made = calloc(1, sizeof *fresh);
    fresh->type = type;
    live++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t given) {
    descriptor owner = given;
    TRUST(!owner->dead);
    if (owner->handle) TRUST(is_current(owner->handle));
    owner->dead = true;
    free(quarantine(owner));
    live--;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values) {
    descriptor owner = alive(given);
    REQUIRE(!owner->finalized && count > 0 && count <= MOST, CUDNN_STATUS_BAD_PARAM);
    struct attribute *attribute = slot(owner, name);
    attribute->count = count;
    for (int i = 0; i < count; i++)
        attribute->values[i] = is_wide(type)                ? ((const int64_t *)values)[i]
                               : type == CUDNN_TYPE_BOOLEAN ? ((const bool *)values)[i]
                                                            : ((const int *)values)[i];
    return CUDNN_STATUS_SUCCESS;
}

static descriptor engine_of(descriptor plan) { return CHILD(CHILD(plan, EXECUTION_PLAN_ENGINE_CONFIG), ENGINECFG_ENGINE); }

static descriptor operation_of(descriptor plan) { return CHILD(CHILD(engine_of(plan), ENGINE_OPERATION_GRAPH), OPERATIONGRAPH_OPS); }

/* Returns an operand, or as the third the result. */
static descriptor tensor_of(descriptor operation, int index) {
    static const int names[][3] = {
        {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
        {CUDNN_ATTR_OPERATION_MATMUL_ADESC, CUDNN_ATTR_OPERATION_MATMUL_BDESC, CUDNN_ATTR_OPERATION_MATMUL_CDESC}};
    return alive((descriptor)slot(operation, names[operation->type == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR][index])->values[0]);
}

static bool is_product(descriptor operation) { return operation->type == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR; }

static bool has_known_type(descriptor operation) {
    int64_t type = ONE(tensor_of(operation, 0), TENSOR_DATA_TYPE);
    return type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_HALF;
}

static bool is_on_cublas(descriptor engine) {
    return ONE(engine, ENGINE_GLOBAL_INDEX) == NEVER_SUGGESTED &&
           is_product(CHILD(CHILD(engine, ENGINE_OPERATION_GRAPH), OPERATIONGRAPH_OPS));
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given) {
    REQUIRE(VERSION < 92900 || dlopen("libcudnn_engines_tensor_ir.so.9", RTLD_LAZY), CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED);
    descriptor owner = alive(given);
    REQUIRE(!owner->finalized, CUDNN_STATUS_BAD_PARAM);
    if (owner->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
        owner->handle = (cudnnHandle_t)ONE(owner, EXECUTION_PLAN_HANDLE);
        TRUST(is_current(owner->handle));
        int64_t engine = ONE(engine_of(owner), ENGINE_GLOBAL_INDEX);
        REQUIRE(engine != NEVER_FINALIZES, CUDNN_STATUS_NOT_SUPPORTED);
        REQUIRE(has_known_type(operation_of(owner)), CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE);
        *slot(owner, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) = (struct attribute){CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 1, {WORKSPACE}};
    }
    if (owner->type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR && ONE(owner, ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_B) {
        static atomic_int inside;
        violations += inside++ > 0;
        usleep(5000);
        inside--;
    }
    owner->finalized = true;
    return CUDNN_STATUS_SUCCESS;
}

/* Like the real heuristics, it first counts more than it then gives, and leaves its rejections as the last error. */
static int64_t suggest(descriptor heuristics, int64_t capacity, descriptor *configurations) {
    bool fallback = ONE(heuristics, ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
    int first = fallback ? FOR_GRAPHS : NEVER_FINALIZES, count = fallback ? 1 : 3;
    if (!has_known_type(CHILD(CHILD(heuristics, ENGINEHEUR_OPERATION_GRAPH), OPERATIONGRAPH_OPS))) {
        last_error = "{\"engineId\":2,\"smVersion\":900}\n"
                     "Warning: CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE; Reason: !has_known_type\n"
                     "Warning: CUDNN_STATUS_NOT_SUPPORTED; Reason: suggest()\n";
        count = 0;
    }
    if (capacity == 0) return count + 1;
    for (int i = 0; i < count && i < capacity; i++) {
        descriptor engine = calloc(1, sizeof *engine);
        ONE(engine, ENGINE_OPERATION_GRAPH) = (int64_t)CHILD(heuristics, ENGINEHEUR_OPERATION_GRAPH);
        *slot(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX) = (struct attribute){CUDNN_ATTR_ENGINE_GLOBAL_INDEX, 1, {first + i}};
        ONE(configurations[i], ENGINECFG_ENGINE) = (int64_t)engine;
        engine->finalized = configurations[i]->finalized = true;
    }
    return count < capacity ? count : capacity;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t const given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t capacity, int64_t *count, void *values) {
    descriptor owner = alive(given);
    REQUIRE(owner->finalized, CUDNN_STATUS_NOT_INITIALIZED);
    struct attribute found = {.count = 1};
    switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS: *count = suggest(owner, capacity, values); return CUDNN_STATUS_SUCCESS;
    case CUDNN_ATTR_ENGINECFG_ENGINE:
        if (capacity > 0) **(descriptor *)values = *CHILD(owner, ENGINECFG_ENGINE);
        *count = 1;
        return CUDNN_STATUS_SUCCESS;
    case CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT: found.values[0] = ENGINES; break;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
        found.count = ONE(owner, ENGINE_GLOBAL_INDEX) != NEVER_SUGGESTED;
        found.values[0] = ONE(owner, ENGINE_GLOBAL_INDEX) == NARROWS ? CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS : CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
        break;
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
        found.count = ONE(owner, ENGINE_GLOBAL_INDEX) == FOR_GRAPHS || (is_on_cublas(owner) && VERSION >= 91500);
        found.values[0] = is_on_cublas(owner) ? CUDNN_BEHAVIOR_NOTE_CUBLASLT_DEPENDENCY : CUDNN_BEHAVIOR_NOTE_SUPPORTS_CUDA_GRAPH_NATIVE_API;
        break;
    default: found = *slot(owner, name);
    }
    for (int i = 0; i < found.count && i < capacity; i++) {
        if (is_wide(type))
            ((int64_t *)values)[i] = found.values[i];
        else
            ((int *)values)[i] = found.values[i];
    }
    *count = found.count;
    return CUDNN_STATUS_SUCCESS;
}

#include "compute.h"

static cudnnStatus_t make_job(cudnnHandle_t handle, descriptor plan, descriptor pack, struct job **made) {
    TRUST(is_current(handle) && alive(plan)->finalized && alive(pack)->finalized);
    struct job *job = *made = calloc(1, sizeof *job);
    *job = (struct job){plan, operation_of(plan), .workspace = (void *)ONE(pack, VARIANT_PACK_WORKSPACE)};
    REQUIRE(job->workspace, CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
    for (int tensor = 0; tensor < 3; tensor++) {
        for (int i = 0; i < slot(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)->count; i++)
            if (ALL(pack, VARIANT_PACK_UNIQUE_IDS)[i] == ONE(tensor_of(job->operation, tensor), TENSOR_UNIQUE_ID))
                job->tensors[tensor] = (void *)ALL(pack, VARIANT_PACK_DATA_POINTERS)[i];
        REQUIRE(job->tensors[tensor], CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack) {
    struct job *job;
    cudnnStatus_t status = make_job(handle, plan, pack, &job);
    if (status) return status;
    REQUIRE(cuLaunchHostFunc(handle->stream, compute, job) == CUDA_SUCCESS, CUDNN_STATUS_EXECUTION_FAILED);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t put_in_graph(cudnnHandle_t handle, descriptor plan, descriptor pack, cudaGraph_t graph, size_t nodes) {
    CUDA_HOST_NODE_PARAMS call = {compute};
    cudnnStatus_t status = make_job(handle, plan, pack, (struct job **)&call.userData);
    if (status) return status;
    REQUIRE(ONE(engine_of(plan), ENGINE_GLOBAL_INDEX) == FOR_GRAPHS, CUDNN_STATUS_NOT_SUPPORTED_CUDA_GRAPH_NATIVE_API);
    CUgraphNode node[2];
    size_t count = 2;
    REQUIRE(cuGraphGetNodes(graph, node, &count) == CUDA_SUCCESS && count == nodes, CUDNN_STATUS_BAD_PARAM_CUDA_GRAPH_MISMATCH);
    CUresult result = nodes ? cuGraphHostNodeSetParams(*node, &call) : cuGraphAddHostNode(node, graph, NULL, 0, &call);
    REQUIRE(result == CUDA_SUCCESS, CUDNN_STATUS_BAD_PARAM_CUDA_GRAPH_MISMATCH);
    return CUDNN_STATUS_SUCCESS;
}

/* Both are exported in every version, so that only the version can gate them. */
cudnnStatus_t cudnnBackendPopulateCudaGraph(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack, cudaGraph_t graph) {
    return put_in_graph(handle, plan, pack, graph, 0);
}

cudnnStatus_t cudnnBackendUpdateCudaGraph(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack, cudaGraph_t graph) {
    return put_in_graph(handle, plan, pack, graph, 1);
}

#include "filters.h"
