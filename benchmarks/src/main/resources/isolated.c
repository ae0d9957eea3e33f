/* Kernels in the TVM-FFI ABI that do next to nothing, so that a call's cost is the worker's. */
#include <stdint.h>

/* TVMFFIAny of tvm/ffi/c_api.h, with a DLTensor* whose first field is the data. */
typedef struct { int32_t type_index, padding; float **tensor; } Any;

int __tvm_ffi_nothing(void *self, const Any *args, int32_t count, Any *result) { return 0; }

int __tvm_ffi_touch(void *self, const Any *args, int32_t count, Any *result) { return ++**args[0].tensor, 0; }

int __tvm_ffi_crash(void *self, const Any *args, int32_t count, Any *result) { return *(volatile int *)self; }
