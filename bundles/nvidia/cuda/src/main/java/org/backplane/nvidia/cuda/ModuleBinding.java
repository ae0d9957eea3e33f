package org.backplane.nvidia.cuda;

import org.backplane.binding.Binding;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;

/** The modules and launches of {@code cuda.h}. */
@Binding
interface ModuleBinding {
    int CUDA_ERROR_INVALID_VALUE = 1;
    int CUDA_ERROR_NOT_FOUND = 500;
    int CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE = 720;
    int CU_JIT_ERROR_LOG_BUFFER = 5;
    int CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
    int CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    int CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14;
    int CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2;
    int CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4;
    int CU_FUNC_CACHE_PREFER_NONE = 0;
    int CU_FUNC_CACHE_PREFER_SHARED = 1;
    int CU_FUNC_CACHE_PREFER_L1 = 2;
    int CU_FUNC_CACHE_PREFER_EQUAL = 3;

    int cuModuleLoadDataEx(@Out long[] module, byte[] image, int optionCount, int[] options, long[] values);

    int cuModuleUnload(long module);

    int cuModuleGetFunction(@Out long[] function, long module, String name);

    @OptionalFunction
    @Symbol("cuModuleGetGlobal_v2")
    int cuModuleGetGlobal(@Out long[] address, @Out long[] bytes, long module, String name);

    @OptionalFunction
    int cuOccupancyMaxActiveBlocksPerMultiprocessor(@Out int[] blocks, long function, int threads, long sharedBytes);

    int cuFuncGetAttribute(@Out int[] value, int attribute, long function);

    int cuFuncSetAttribute(long function, int attribute, int value);

    int cuFuncSetCacheConfig(long function, int config);

    /** New in 12.4. */
    @OptionalFunction
    int cuFuncGetParamInfo(long function, long index, @Out long[] offset, @Out long[] size);

    @Supports("cuFuncGetParamInfo")
    boolean hasParameterInfo();

    int cuLaunchKernel(
            long function,
            int gridX,
            int gridY,
            int gridZ,
            int blockX,
            int blockY,
            int blockZ,
            int sharedBytes,
            long stream,
            long arguments,
            long extra);

    /** The configuration is the address of a {@link LaunchConfig}. */
    @OptionalFunction
    int cuLaunchKernelEx(long config, long function, long arguments, long extra);
}
