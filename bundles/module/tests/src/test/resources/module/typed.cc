// Typed kernels, built with the default flags that leave C++ unique symbols.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

using namespace tvm::ffi;

inline int64_t &Counter() {
    static int64_t counter = 0;
    return counter;
}

static Optional<Tensor> kept;
static Optional<Function> kept_function;

static float *Floats(const TensorView &tensor) { return static_cast<float *>(tensor.data_ptr()); }

static Tensor Scaled(Tensor x, double factor) {
    if (x.ndim() != 1) TVM_FFI_THROW(ValueError) << "x must have one axis";
    Tensor y = Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
    for (int64_t i = 0; i < x.numel(); i++) Floats(y)[i] = Floats(x)[i] * factor;
    return y;
}

static void Add(TensorView a, TensorView b, Tensor sum) {
    for (int64_t i = 0; i < a.numel(); i++) Floats(sum)[i] = Floats(a)[i] + Floats(b)[i];
}

// Calls the allocator as DLPack describes, with an error function of its own.
static String RefusalOfADevice() {
    DLTensor prototype = {nullptr, {kDLCUDA, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0};
    DLManagedTensorVersioned *tensor = nullptr;
    std::string told;
    TVMFFIEnvGetDLPackManagedTensorAllocator()(&prototype, &tensor, &told, [](void *to, const char *kind, const char *text) {
        *static_cast<std::string *>(to) += std::string(kind) + ": " + text;
    });
    return told;
}

static int64_t Count() { return ++Counter(); }
static void Keep(Optional<Tensor> x) { kept = x; }
static float FirstKept() { return *static_cast<float *>(kept.value().data_ptr()); }
static int64_t Stream() { return reinterpret_cast<int64_t>(TVMFFIEnvGetStream(kDLCUDA, 1)); }
static Function Adder(int64_t n) { return Function::FromTyped([n](int64_t x) { return x + n; }); }
static Function AdderFactory() { return Function::FromTyped([](int64_t n) { return Adder(n); }); }
static void OfferAdder(Function callback) { callback(Adder(2)); }
static void KeepFunction(Optional<Function> function) { kept_function = function; }
static Any CallKept(int64_t x) { return kept_function.value()(x); }

TVM_FFI_DLL_EXPORT_TYPED_FUNC(scaled, Scaled);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add);
TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC(add, "Adds two tensors.");
TVM_FFI_DLL_EXPORT_TYPED_FUNC(refusal_of_a_device, RefusalOfADevice);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(count, Count);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(keep, Keep);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(first_kept, FirstKept);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(stream, Stream);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(adder, Adder);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(adder_factory, AdderFactory);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(offer_adder, OfferAdder);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(keep_function, KeepFunction);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(call_kept, CallKept);
