package org.backplane.tests.abi;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.ByPointer;
import org.backplane.binding.ByValue;
import org.backplane.binding.InOut;
import org.backplane.binding.Length;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;

/** A binding of {@code cuda.h} with each kind of declaration, and no mistake. It is never linked. */
@SuppressWarnings("ArrayRecordComponent")
interface Sound {
    int CUDA_ERROR_STUB_LIBRARY = 34;
    long CU_STREAM_PER_THREAD = 2;

    @Struct
    record CUDA_MEMSET_NODE_PARAMS(
            long dst,
            long pitch,
            int value,
            int elementSize,
            @Length(2) long[] skipped) {}

    @Struct
    record CUipcMemHandle(@Length(64) byte[] reserved) {}

    @Symbol("cuMemAlloc_v2")
    int allocate(@Out long[] pointer, long bytes);

    @Symbol(value = "cuGraphNodeGetDependentNodes", before = "13")
    int oldDependents(long node, @Out long[] nodes, @InOut long[] count);

    @Symbol(value = "cuGraphNodeGetDependentNodes_v2", since = "13")
    int dependents(long node, @Out long[] nodes, MemorySegment edges, @InOut long[] count);

    @Supports("dependents")
    boolean hasEdges();

    int cuGetErrorName(int status, @Out String[] name);

    int cuModuleGetFunction(@Out MemorySegment[] function, MemorySegment module, String name);

    int cuIpcOpenMemHandle_v2(@Out long[] pointer, @ByValue CUipcMemHandle handle, int flags);

    int cuIpcGetMemHandle(@Out byte[] handle, long pointer);

    int cuGraphAddMemsetNode(
            @Out long[] node,
            long graph,
            long[] after,
            long count,
            @ByPointer CUDA_MEMSET_NODE_PARAMS fill,
            long context);
}
