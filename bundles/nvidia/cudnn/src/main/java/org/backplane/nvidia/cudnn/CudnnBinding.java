package org.backplane.nvidia.cudnn;

import java.lang.foreign.MemorySegment;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.InOut;
import org.backplane.binding.Out;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.VersionSource;
import org.backplane.nvidia.dnn.CudnnVersion;

/** The functions of {@code cudnn.h} that the backend uses. Handles and addresses are {@code long}. */
@Binding
interface CudnnBinding {
    /** The headers that this was written for. */
    int CUDNN_VERSION = 91900;

    int CUDNN_DIM_MAX = 8;

    int CUDNN_STATUS_SUCCESS = 0;
    int CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED = 1008;
    int CUDNN_STATUS_NOT_SUPPORTED = 3000;

    int CUDNN_CROSS_CORRELATION = 1;
    int CUDNN_DEFAULT_REORDER = 0;

    int CUDNN_HEUR_MODE_B = 1;
    int CUDNN_HEUR_MODE_FALLBACK = 2;
    int CUDNN_HEUR_MODE_A = 3;

    int CUDNN_NUMERICAL_NOTE_TENSOR_CORE = 0;
    int CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS = 1;
    int CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION = 2;
    int CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC = 4;
    int CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION = 0;
    int CUDNN_BEHAVIOR_NOTE_SUPPORTS_CUDA_GRAPH_NATIVE_API = 3;
    int CUDNN_BEHAVIOR_NOTE_CUBLASLT_DEPENDENCY = 4;

    @VersionSource
    default LibraryVersion version() {
        return new LibraryVersion(new CudnnVersion(cudnnGetVersion()).toString());
    }

    long cudnnGetVersion();

    long cudnnGetCudartVersion();

    String cudnnGetErrorString(int status);

    void cudnnGetLastErrorString(@Out byte[] text, long capacity);

    int cudnnCreate(@Out long[] handle);

    int cudnnDestroy(long handle);

    int cudnnSetStream(long handle, long stream);

    int cudnnGetStream(long handle, @Out long[] stream);

    int cudnnBackendCreateDescriptor(int type, @Out long[] descriptor);

    int cudnnBackendDestroyDescriptor(long descriptor);

    int cudnnBackendSetAttribute(long descriptor, int attribute, int type, long count, MemorySegment values);

    int cudnnBackendGetAttribute(
            long descriptor, int attribute, int type, long capacity, @InOut long[] count, MemorySegment values);

    int cudnnBackendFinalize(long descriptor);

    int cudnnBackendExecute(long handle, long plan, long variantPack);

    @Symbol(since = "9.5")
    int cudnnBackendPopulateCudaGraph(long handle, long plan, long variantPack, long graph);

    @Symbol(since = "9.5")
    int cudnnBackendUpdateCudaGraph(long handle, long plan, long variantPack, long graph);

    @Supports("cudnnBackendPopulateCudaGraph")
    boolean hasCudaGraphs();

    int cudnnCreateFilterDescriptor(@Out long[] filter);

    int cudnnSetFilterNdDescriptor(long filter, int type, int format, int rank, int[] dimensions);

    int cudnnGetFilterSizeInBytes(long filter, @Out long[] bytes);

    int cudnnDestroyFilterDescriptor(long filter);

    int cudnnReorderFilterAndBias(
            long handle,
            long filter,
            int reorderType,
            long data,
            long reordered,
            int withBias,
            long bias,
            long reorderedBias);
}
