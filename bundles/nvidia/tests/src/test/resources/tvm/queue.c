/* TVM-FFI kernels that queue work on the current CUDA stream, and return before it is done. */
#include <cuda.h>
#include <tvm/ffi/extra/c_env_api.h>

void *(*__TVMBackendAllocWorkspace)(int type, int id, uint64_t bytes, int code, int bits);
int (*__TVMBackendFreeWorkspace)(int type, int id, void *memory);

static int fail(const char *text) { return TVMFFIErrorSetRaisedFromCStr("ValueError", text), -1; }

/* As TVM's own kernels do, this refuses an offset. */
static DLTensor *vector(const TVMFFIAny *value) {
    DLTensor *tensor = value->type_index == kTVMFFITensor ? (DLTensor *)((TVMFFIObject *)value->v_obj + 1) : NULL;
    return tensor && tensor->device.device_type == kDLCUDA && tensor->ndim == 1 && !tensor->byte_offset ? tensor : NULL;
}

static CUstream stream_of(const DLTensor *tensor) { return TVMFFIEnvGetStream(kDLCUDA, tensor->device.device_id); }

static size_t bytes_of(const DLTensor *tensor) { return tensor->shape[0] * tensor->dtype.bits / 8; }

static CUresult copy(void *to, void *from, const DLTensor *like) {
    return cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes_of(like), stream_of(like));
}

int __tvm_ffi_stream(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    DLTensor *x = vector(&args[0]);
    CUdevice device;
    if (!x || cuCtxGetDevice(&device) || device != x->device.device_id) return fail("its device is not current");
    result->type_index = kTVMFFIInt;
    result->v_int64 = (int64_t)stream_of(x);
    return 0;
}

/* copy(x, y) goes through a workspace. */
int __tvm_ffi_copy(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    DLTensor *x = vector(&args[0]), *y = vector(&args[1]);
    if (!x || !y) return fail("it takes two vectors on a GPU, with no offset");
    void *workspace = __TVMBackendAllocWorkspace(kDLCUDA, x->device.device_id, bytes_of(x), kDLUInt, 8);
    if (!workspace) return -1;
    int failed = copy(workspace, x->data, x) || copy(y->data, workspace, x);
    __TVMBackendFreeWorkspace(kDLCUDA, x->device.device_id, workspace);
    return failed ? fail("the driver has refused its work") : 0;
}

/* clone(x) returns a new tensor. */
int __tvm_ffi_clone(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) {
    DLTensor *x = vector(&args[0]);
    if (!x) return fail("it takes a vector on a GPU, with no offset");
    if (TVMFFIEnvTensorAlloc(x, (void **)&result->v_obj)) return -1;
    result->type_index = kTVMFFITensor;
    return copy(vector(result)->data, x->data, x) ? fail("the driver has refused its work") : 0;
}
