/* A kernel for any platform, whose function answer() returns ANSWER. -DABOVE is declarations, and -DON_LOAD a statement. */
#include <stdint.h>
#include <stdlib.h>

#ifdef ABOVE
ABOVE;
#endif
#ifndef ANSWER
#define ANSWER 0
#endif

enum { TYPE_INT = 1 };

typedef struct {
    int32_t type;
    uint32_t padding;
    int64_t value;
} Any;

#ifdef ON_LOAD
__attribute__((constructor)) static void on_load(void) { ON_LOAD; }
#endif

int __tvm_ffi_answer(void *self, const Any *arguments, int32_t count, Any *result) {
    *result = (Any){TYPE_INT, 0, ANSWER};
    return 0;
}

/* These are variables that the loader fills in, as in the code that TVM generates. */
void *(*__TVMBackendAllocWorkspace)(int device_type, int device, uint64_t bytes, int type_code, int type_bits);
int (*__TVMBackendFreeWorkspace)(int device_type, int device, void *memory);

/* Returns how far a workspace lies past a multiple of 64. */
int __tvm_ffi_misalignment(void *self, const Any *arguments, int32_t count, Any *result) {
    char *memory = __TVMBackendAllocWorkspace(1, 0, 1000, 2, 32);
    memory[999] = 1;
    *result = (Any){TYPE_INT, 0, (uintptr_t) memory % 64};
    return __TVMBackendFreeWorkspace(1, 0, memory);
}

#ifdef WITH_RUNTIME
#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

/* Returns the same of a tensor from the runtime's allocator. */
int __tvm_ffi_tensor_misalignment(void *self, const Any *arguments, int32_t count, Any *result) {
    int64_t shape[] = {3, 5};
    DLTensor prototype = {.device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
    TVMFFIObjectHandle tensor;
    if (TVMFFIEnvTensorAlloc(&prototype, &tensor) != 0) return -1;
    float *data = ((DLTensor *) ((TVMFFIObject *) tensor + 1))->data;
    data[14] = 1;
    *result = (Any){TYPE_INT, 0, (uintptr_t) data % 64};
    return TVMFFIObjectDecRef(tensor);
}
#endif
