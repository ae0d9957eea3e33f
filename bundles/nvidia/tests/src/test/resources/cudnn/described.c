/*
 * Takes the place of libcudnn.so.9 in front of cuDNN's real parts, so that they plan for a card that is only described.
 *
 * A handle needs a card. So this makes a handle that is nothing, and wherever a descriptor would learn its device from a
 * handle, it sets the described device instead. Every other function is found in the real parts, which this links to.
 */
#define _GNU_SOURCE
#include <cudnn.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static cudnnBackendDescriptor_t device;

static cudnnStatus_t set(cudnnBackendDescriptor_t owner, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                         int64_t count, const void *values) {
    __typeof__(cudnnBackendSetAttribute) *real = dlsym(RTLD_NEXT, "cudnnBackendSetAttribute");
    return real(owner, name, type, count, values);
}

/* Chooses the card of all later plans, by the JSON of cuDNN's device properties. */
int describe_device(const char *json) {
    cudnnStatus_t status = cudnnBackendCreateDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &device);
    if (!status) status = set(device, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, strlen(json) + 1, json);
    return status ? status : cudnnBackendFinalize(device);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    *handle = malloc(1);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) { return CUDNN_STATUS_SUCCESS; }

static cudnnStatus_t set_device(cudnnBackendDescriptor_t owner, cudnnBackendAttributeName_t name) {
    return set(owner, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &device);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t owner, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values) {
    cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
    switch (name) {
    case CUDNN_ATTR_OPERATIONGRAPH_HANDLE: return CUDNN_STATUS_SUCCESS;
    case CUDNN_ATTR_EXECUTION_PLAN_HANDLE: return set_device(owner, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
    case CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH: status = set_device(owner, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP); break;
    case CUDNN_ATTR_ENGINE_OPERATION_GRAPH: status = set_device(owner, CUDNN_ATTR_ENGINE_DEVICEPROP); break;
    default: break;
    }
    return status ? status : set(owner, name, type, count, values);
}
