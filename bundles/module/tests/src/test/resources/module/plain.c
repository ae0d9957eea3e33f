/* Kernels that import nothing from TVM-FFI. -DVERSION is a number; -DNO_SCALE and -DSCALE_TYPE change the interface. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tvm/ffi/c_api.h>

#ifndef SCALE_TYPE
#define SCALE_TYPE "float"
#endif
#define KERNEL(name) int __tvm_ffi_##name(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result)
#define TYPE(name) "{\\\"type\\\":\\\"" name "\\\"}"
#define RETURN(index, field, value) return result->type_index = index, result->field = value, 0

typedef struct { void *sync; int32_t tasks; } Group;

void *__tvm_ffi__library_ctx;
void (*__TVMFFIErrorSetRaisedFromCStr)(const char *, const char *);
int (*__TVMFFIFunctionCall)(void *, const TVMFFIAny *, int32_t, TVMFFIAny *);
int (*__TVMFFIEnvModLookupFromImports)(void *, const char *, void **);
int (*__TVMFFIHandleInitOnce)(void **, int (*)(void **));
int (*__TVMBackendParallelLaunch)(int (*)(int, Group *, void *), void *, int);
int (*__TVMBackendParallelBarrier)(int, Group *);
void *custom_symbol;
int __tvm_ffi_data = 7;

#ifdef BIN
const unsigned char __tvm_ffi__library_bin[] = {BIN};
#endif

#ifdef ON_LOAD
__attribute__((constructor)) static void on_load(void) { ON_LOAD; }
#endif

static int fail(const char *kind, const char *message) {
    __TVMFFIErrorSetRaisedFromCStr(kind, message);
    return -1;
}

KERNEL(version) { RETURN(kTVMFFIInt, v_int64, VERSION); }
KERNEL(custom) { RETURN(kTVMFFIInt, v_int64, (intptr_t)custom_symbol); }
KERNEL(length) { RETURN(kTVMFFIInt, v_int64, strlen(args[0].v_c_str)); }
KERNEL(raise) { return fail("ValueError", args[0].v_c_str); }
KERNEL(apply) { return __TVMFFIFunctionCall(args[0].v_obj, args + 1, count - 1, result); }

#ifndef NO_SCALE
KERNEL(scale) { RETURN(kTVMFFIFloat, v_float64, args[0].v_float64 * VERSION); }
KERNEL(_doc_scale) { RETURN(kTVMFFIRawStr, v_c_str, "Multiplies by the version."); }
KERNEL(_metadata_scale) {
    RETURN(kTVMFFIRawStr, v_c_str,
           "{\"type_schema\":\"{\\\"type\\\":\\\"ffi.Function\\\",\\\"args\\\":[" TYPE("float") "," TYPE(SCALE_TYPE) "]}\"}");
}
#endif

/* y = x + VERSION, for one axis with any stride. A third argument is called first. */
KERNEL(add_version) {
    if (count < 2 || args[0].type_index != kTVMFFIDLTensorPtr || args[1].type_index != kTVMFFIDLTensorPtr) {
        return fail("TypeError", "expected two tensors");
    }
    if (count == 3 && __TVMFFIFunctionCall(args[2].v_obj, NULL, 0, result)) return -1;
    DLTensor *x = args[0].v_ptr, *y = args[1].v_ptr;
    for (int64_t i = 0; i < x->shape[0]; i++) {
        ((float *)y->data)[i * y->strides[0]] = ((float *)x->data)[i * x->strides[0]] + VERSION;
    }
    return 0;
}

KERNEL(call_import) {
    void *function;
    if (__TVMFFIEnvModLookupFromImports(__tvm_ffi__library_ctx, args[0].v_c_str, &function)) return -1;
    return __TVMFFIFunctionCall(function, args + 1, count - 1, result);
}

static int runs;
static int initialise(void **handle) { return runs++, *handle = &runs, 0; }
KERNEL(init_once) {
    static void *handle;
    if (__TVMFFIHandleInitOnce(&handle, initialise)) return -1;
    RETURN(kTVMFFIInt, v_int64, *(int *)handle);
}

typedef struct { pthread_t threads[64]; int failing; int distinct; } Meeting;

static int meet(int task, Group *group, void *data) {
    Meeting *meeting = data;
    if (task == meeting->failing) return fail("IndexError", "this task fails");
    meeting->threads[task] = pthread_self();
    if (__TVMBackendParallelBarrier(task, group)) return -1;
    for (int i = 0; task == 0 && i < group->tasks; i++) {
        int first = meeting->threads[i] != 0;
        for (int j = 0; j < i; j++) first &= meeting->threads[j] != meeting->threads[i];
        meeting->distinct += first;
    }
    return 0;
}

/* Takes the number of tasks and the one that fails, and returns how many threads the first saw after a barrier. */
KERNEL(threads) {
    Meeting meeting = {.failing = args[1].v_int64};
    if (__TVMBackendParallelLaunch(meet, &meeting, args[0].v_int64)) return -1;
    RETURN(kTVMFFIInt, v_int64, meeting.distinct);
}
