package org.backplane.tests.abi;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.ByPointer;
import org.backplane.binding.ByValue;
import org.backplane.binding.Length;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Symbol;

/** A binding of {@code cuda.h} with one of each mistake. It is never linked. */
@SuppressWarnings("ArrayRecordComponent")
interface Planted extends Sound {
    int CUDA_ERROR_OUT_OF_MEMORY = 3;
    int CUDA_ERROR_OUT_OF_LUCK = 4;

    @Struct
    record CUDA_MEMSET_NODE_PARAMS(long dst, int pitch, int value, int elementSize, long width, long depth) {}

    @Struct
    record CUipcEventHandle(@Length(32) byte[] reserved) {}

    int cuInitialize(int flags);

    /** The library exports this name too, with 32-bit sizes. */
    int cuMemFree(long pointer);

    @Symbol("cuMemsetD8_v2")
    int narrowSize(long pointer, byte value, int count);

    int cuDeviceGetCount(@Out long[] count);

    int cuStreamSynchronize(MemorySegment stream, int flags);

    long cuStreamQuery(MemorySegment stream);

    int cuDeviceGet(@Out int[] device, float ordinal);

    int cuModuleLoadData(@Out MemorySegment[] module, @Out byte[] image);

    int cuGraphMemsetNodeSetParams(MemorySegment node, @ByPointer CUDA_MEMSET_NODE_PARAMS parameters);

    int cuIpcCloseMemHandle(MemorySegment pointer);

    int cuIpcOpenEventHandle(@Out long[] event, @ByValue CUipcEventHandle handle);
}
