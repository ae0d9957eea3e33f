/* Kernels that import from the runtime. With -DGLOBAL, the library registers that name as it loads, or aborts. */
#include <stdlib.h>
#include <string.h>
#include <tvm/ffi/extra/c_env_api.h>

int __tvm_ffi_version(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    if (count != 0) {
        TVMFFIErrorSetRaisedFromCStr("TypeError", "expected no arguments");
        return -1;
    }
    result->type_index = kTVMFFIInt;
    result->v_int64 = VERSION;
    return 0;
}

#ifdef GLOBAL
__attribute__((constructor)) static void on_load(void) {
    TVMFFIByteArray name = {GLOBAL, strlen(GLOBAL)};
    void *function;
    if (TVMFFIFunctionCreate(NULL, __tvm_ffi_version, NULL, &function) || TVMFFIFunctionSetGlobal(&name, function, 0)) abort();
}
#endif

#ifdef BIN
const unsigned char __tvm_ffi__library_bin[] = {BIN};
void *__tvm_ffi__library_ctx;
int __tvm_ffi_data = 7;

int __tvm_ffi_call_import(void *self, TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    void *function;
    if (TVMFFIEnvModLookupFromImports(__tvm_ffi__library_ctx, args[0].v_c_str, &function)) return -1;
    return TVMFFIFunctionCall(function, args + 1, count - 1, result);
}
#endif
