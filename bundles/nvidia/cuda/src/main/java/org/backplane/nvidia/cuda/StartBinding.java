package org.backplane.nvidia.cuda;

import org.backplane.binding.Binding;
import org.backplane.binding.Out;
import org.jspecify.annotations.Nullable;

/** The functions of {@code cuda.h} that every driver has, so that an old one or the stub is refused for what it is. */
@Binding
interface StartBinding extends VersionedBinding {
    int CUDA_SUCCESS = 0;
    int CUDA_ERROR_STUB_LIBRARY = 34;
    int CUDA_ERROR_NO_DEVICE = 100;
    int CUDA_ERROR_SYSTEM_NOT_READY = 802;
    int CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803;
    int CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804;

    // Those after which all further work in the process fails alike.
    int CUDA_ERROR_CONTAINED = 226;
    int CUDA_ERROR_ILLEGAL_ADDRESS = 700;
    int CUDA_ERROR_LAUNCH_TIMEOUT = 702;
    int CUDA_ERROR_ASSERT = 710;
    int CUDA_ERROR_HARDWARE_STACK_ERROR = 714;
    int CUDA_ERROR_ILLEGAL_INSTRUCTION = 715;
    int CUDA_ERROR_MISALIGNED_ADDRESS = 716;
    int CUDA_ERROR_INVALID_ADDRESS_SPACE = 717;
    int CUDA_ERROR_INVALID_PC = 718;
    int CUDA_ERROR_LAUNCH_FAILED = 719;
    int CUDA_ERROR_TENSOR_MEMORY_LEAK = 721;
    int CUDA_ERROR_MPS_CLIENT_TERMINATED = 810;
    int CUDA_ERROR_EXTERNAL_DEVICE = 911;

    int cuInit(int flags);

    int cuDeviceGetCount(@Out int[] count);

    int cuGetErrorName(int status, @Out @Nullable String[] name);

    int cuGetErrorString(int status, @Out @Nullable String[] text);
}
