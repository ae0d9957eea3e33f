package org.backplane.nvidia.cuda;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.InOut;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.jspecify.annotations.Nullable;

/** The graphs and stream capture of {@code cuda.h}. */
@Binding
interface GraphBinding extends VersionedBinding {
    int CU_MEMORYTYPE_UNIFIED = 4;
    int CU_STREAM_CAPTURE_MODE_RELAXED = 2;
    int CU_GRAPH_NODE_TYPE_KERNEL = 0;
    int CU_GRAPH_NODE_TYPE_MEMCPY = 1;
    int CU_GRAPH_NODE_TYPE_MEMSET = 2;
    int CU_GRAPH_NODE_TYPE_GRAPH = 4;

    @Struct
    record CUDA_MEMSET_NODE_PARAMS(long dst, long pitch, int value, int elementSize, long width, long height) {
        static CUDA_MEMSET_NODE_PARAMS ofBytes(long address, byte value, long bytes) {
            return new CUDA_MEMSET_NODE_PARAMS(address, 0, Byte.toUnsignedInt(value), 1, bytes, 1);
        }
    }

    @Struct
    record CUDA_MEMCPY3D(
            long srcXInBytes,
            long srcY,
            long srcZ,
            long srcLOD,
            int srcMemoryType,
            long srcHost,
            long srcDevice,
            long srcArray,
            long reserved0,
            long srcPitch,
            long srcHeight,
            long dstXInBytes,
            long dstY,
            long dstZ,
            long dstLOD,
            int dstMemoryType,
            long dstHost,
            long dstDevice,
            long dstArray,
            long reserved1,
            long dstPitch,
            long dstHeight,
            long WidthInBytes,
            long Height,
            long Depth) {
        /** A copy of one row. The driver tells from each address what kind of memory it is. */
        static CUDA_MEMCPY3D ofBytes(long from, long to, long bytes) {
            return new CUDA_MEMCPY3D(
                    0,
                    0,
                    0,
                    0,
                    CU_MEMORYTYPE_UNIFIED,
                    0,
                    from,
                    0,
                    0,
                    0,
                    0, // source
                    0,
                    0,
                    0,
                    0,
                    CU_MEMORYTYPE_UNIFIED,
                    0,
                    to,
                    0,
                    0,
                    0,
                    0, // target
                    bytes,
                    1,
                    1);
        }
    }

    int cuGraphCreate(@Out long[] graph, int flags);

    int cuGraphClone(@Out long[] clone, long graph);

    int cuGraphDestroy(long graph);

    int cuGraphGetNodes(long graph, @Out long @Nullable [] nodes, @InOut long[] count);

    int cuGraphGetRootNodes(long graph, @Out long @Nullable [] nodes, @InOut long[] count);

    @Symbol(before = "12.3")
    int cuGraphNodeGetDependentNodes(long node, @Out long @Nullable [] nodes, @InOut long[] count);

    /** The older form fails on an edge that has data. That data is 8 bytes. */
    @Symbol(value = "cuGraphNodeGetDependentNodes_v2", since = "12.3")
    int cuGraphNodeGetDependentNodesWithEdges(
            long node, @Out long @Nullable [] nodes, MemorySegment edges, @InOut long[] count);

    @Supports("cuGraphNodeGetDependentNodesWithEdges")
    boolean hasEdgeData();

    int cuGraphNodeGetType(long node, @Out int[] type);

    int cuGraphAddMemcpyNode(
            @Out long[] node,
            long graph,
            long @Nullable [] after,
            long count,
            @ByPointer CUDA_MEMCPY3D copy,
            long context);

    int cuGraphMemcpyNodeSetParams(long node, @ByPointer CUDA_MEMCPY3D copy);

    int cuGraphAddMemsetNode(
            @Out long[] node,
            long graph,
            long @Nullable [] after,
            long count,
            @ByPointer CUDA_MEMSET_NODE_PARAMS fill,
            long context);

    int cuGraphMemsetNodeSetParams(long node, @ByPointer CUDA_MEMSET_NODE_PARAMS fill);

    int cuGraphAddChildGraphNode(@Out long[] node, long graph, long @Nullable [] after, long count, long child);

    int cuGraphChildGraphNodeGetGraph(long node, @Out long[] graph);

    int cuGraphInstantiateWithFlags(@Out long[] executable, long graph, long flags);

    int cuGraphLaunch(long executable, long stream);

    int cuGraphExecDestroy(long executable);

    @Symbol("cuStreamBeginCapture_v2")
    int cuStreamBeginCapture(long stream, int mode);

    int cuStreamEndCapture(long stream, @Out long[] graph);
}
