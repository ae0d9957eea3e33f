/* A kernel in the TVM-FFI ABI that needs no header and no runtime: scale(x, y) sets y = FACTOR * x. */
#include <stdint.h>

#define FACTOR 2.0f

/* The layouts of TVMFFIAny and DLTensor. With the runtime installed, include <tvm/ffi/c_api.h> instead. */
typedef struct {
    int32_t type, unused;
    const void *pointer;
} Value;

typedef struct {
    float *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

enum { TENSOR_POINTER = 7, C_STRING = 8, CPU = 1, FLOAT = 2 };

/* Backplane fills this in as it loads the library. */
void (*__TVMFFIErrorSetRaisedFromCStr)(const char *kind, const char *message);

static const Tensor *float_vector(const Value *value) {
    const Tensor *t = value->pointer;
    int fits = value->type == TENSOR_POINTER && t->device_type == CPU && t->rank == 1;
    return fits && t->code == FLOAT && t->bits == 32 && t->lanes == 1 ? t : 0;
}

int __tvm_ffi_scale(void *self, const Value *args, int32_t count, Value *result) {
    const Tensor *x = count == 2 ? float_vector(&args[0]) : 0;
    const Tensor *y = count == 2 ? float_vector(&args[1]) : 0;
    if (!x || !y || x->shape[0] != y->shape[0]) {
        __TVMFFIErrorSetRaisedFromCStr("TypeError", "scale takes two float32 vectors of one length");
        return -1;
    }
    for (int64_t i = 0; i < x->shape[0]; i++) {
        y->data[i * y->strides[0]] = FACTOR * x->data[i * x->strides[0]];
    }
    return 0;
}

/* The signature is optional. With it, Backplane checks Java interfaces and later versions against it. */
#define TYPE(name) "{\\\"type\\\":\\\"" name "\\\"}"

int __tvm_ffi__metadata_scale(void *self, const Value *args, int32_t count, Value *result) {
    result->type = C_STRING;
    result->pointer = "{\"type_schema\":\"{\\\"type\\\":\\\"ffi.Function\\\",\\\"args\\\":["
                      TYPE("None") "," TYPE("DLTensor*") "," TYPE("DLTensor*") "]}\"}";
    return 0;
}
