/* c[0] = a[0] + b[0] in the TVM-FFI ABI: so little work that a call is all there is to measure. */
#include <stdint.h>

typedef struct {
    int32_t type, unused;
    union {
        char *pointer;
        int64_t number;
    };
} Value;

enum { INT = 1, TENSOR_OBJECT = 70, OBJECT_HEADER = 24 };

/* A DLTensor starts with its data. Python passes it inside an object. */
static float *data(const Value *value) {
    return *(float **)(value->pointer + (value->type == TENSOR_OBJECT ? OBJECT_HEADER : 0));
}

int __tvm_ffi_add(void *self, const Value *args, int32_t count, Value *result) {
    if (count != 3) return -1;
    *data(&args[2]) = *data(&args[0]) + *data(&args[1]);
    return 0;
}

/* Returns its first argument, and fails if there is none. */
int __tvm_ffi_first(void *self, const Value *args, int32_t count, Value *result) {
    if (count == 0) return -1;
    *result = args[0];
    return 0;
}

/* Tells where this copy of the library has add, so that hand-written FFM can call the very same code. */
int __tvm_ffi_address_of_add(void *self, const Value *args, int32_t count, Value *result) {
    *result = (Value){.type = INT, .pointer = (char *)__tvm_ffi_add};
    return 0;
}

/* As work in add.c. */
int __tvm_ffi_work(void *self, const Value *args, int32_t count, Value *result) {
    for (unsigned long x = 3, steps = args[0].number; steps > 0; steps--) {
        x *= x;
        __asm__ volatile("" : "+r"(x));
    }
    return 0;
}
