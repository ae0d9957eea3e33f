package org.backplane.nvidia.cuda;

import org.backplane.binding.Binding;
import org.backplane.binding.Out;
import org.jspecify.annotations.Nullable;

/** The functions of {@code cuda.h} that every driver has, so that an old one or the stub is refused for what it is. */
@Binding
interface StartBinding extends Versioned {
    int CUDA_SUCCESS = 0;
    int CUDA_ERROR_STUB_LIBRARY = 34;
    int CUDA_ERROR_NO_DEVICE = 100;
    int CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803;
    int CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804;

    int cuInit(int flags);

    int cuDeviceGetCount(@Out int[] count);

    int cuGetErrorName(int status, @Out @Nullable String[] name);

    int cuGetErrorString(int status, @Out @Nullable String[] text);
}
