package org.backplane.nvidia.nvrtc;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.Binding;
import org.backplane.binding.Out;

/** The functions of {@code nvrtc.h} that the backend uses. They are the same in CUDA 12 and 13. */
@Binding
interface NvrtcBinding {
    // nvrtcResult
    int NVRTC_SUCCESS = 0;
    int NVRTC_ERROR_INVALID_OPTION = 5;

    String nvrtcGetErrorString(int result);

    int nvrtcVersion(@Out int[] major, @Out int[] minor);

    int nvrtcGetNumSupportedArchs(@Out int[] count);

    int nvrtcGetSupportedArchs(@Out int[] architectures);

    int nvrtcCreateProgram(
            @Out MemorySegment[] program,
            String source,
            String name,
            int headerCount,
            String[] headers,
            String[] includeNames);

    int nvrtcDestroyProgram(MemorySegment[] program);

    int nvrtcAddNameExpression(MemorySegment program, String expression);

    int nvrtcCompileProgram(MemorySegment program, int optionCount, String[] options);

    int nvrtcGetLoweredName(MemorySegment program, String expression, @Out String[] name);

    int nvrtcGetProgramLogSize(MemorySegment program, @Out long[] size);

    int nvrtcGetProgramLog(MemorySegment program, @Out byte[] log);

    int nvrtcGetPTXSize(MemorySegment program, @Out long[] size);

    int nvrtcGetPTX(MemorySegment program, @Out byte[] ptx);

    int nvrtcGetCUBINSize(MemorySegment program, @Out long[] size);

    int nvrtcGetCUBIN(MemorySegment program, @Out byte[] cubin);
}
