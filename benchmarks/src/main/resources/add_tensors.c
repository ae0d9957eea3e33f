/* c[0] = a[0] + b[0] in the TVM-FFI ABI: so little work that a call is all there is to measure. */
#include <stdint.h>

typedef struct {
    int32_t type, unused;
    char *pointer;
} Value;

enum { TENSOR_OBJECT = 70, OBJECT_HEADER = 24 };

/* A DLTensor starts with its data. Python passes it inside an object. */
static float *data(const Value *value) {
    return *(float **)(value->pointer + (value->type == TENSOR_OBJECT ? OBJECT_HEADER : 0));
}

int __tvm_ffi_add(void *self, const Value *args, int32_t count, Value *result) {
    if (count != 3) return -1;
    *data(&args[2]) = *data(&args[0]) + *data(&args[1]);
    return 0;
}
