/* The kernels that docs/modules.md calls. */
#include <stdio.h>
#include <tvm/ffi/c_api.h>

int __tvm_ffi_add_one(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    DLTensor *x = args[0].v_ptr, *y = args[1].v_ptr;
    for (int64_t i = 0; i < x->shape[0]; i++) ((float *)y->data)[i] = ((float *)x->data)[i] + 1;
    return 0;
}

int __tvm_ffi_describe(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    static char text[64];
    snprintf(text, sizeof text, "%d arguments, the last %s", count,
             args[count - 1].type_index == kTVMFFIArray ? "an array" : "no array");
    result->type_index = kTVMFFIRawStr;
    result->v_c_str = text;
    return 0;
}
