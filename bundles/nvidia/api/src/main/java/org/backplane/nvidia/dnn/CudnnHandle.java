package org.backplane.nvidia.dnn;

import org.backplane.api.BackendRetiredException;
import org.backplane.api.LiveObject;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Graph;
import org.osgi.annotation.versioning.ProviderType;

/**
 * cuDNN's state on one device. It is thread-safe, and its calls take turns, so give a busy thread its own. Each call that
 * queues work names its stream. Once the {@code cuda} backend has been updated or stopped, its calls throw
 * {@link BackendRetiredException}.
 */
@LiveObject
@ProviderType
public interface CudnnHandle extends AutoCloseable {
    Device device();

    /**
     * Queues an execution plan that was made with this handle. The plan, this handle and the buffers are not freed under it.
     *
     * @throws IllegalArgumentException if the pack's ids are not those of the plan's tensors, a buffer is misaligned, the
     *     plan is another handle's, or anything belongs to another device
     * @throws IndexOutOfBoundsException if a buffer is smaller than its tensor, or the workspace than the plan needs
     */
    void execute(Stream stream, Descriptor plan, VariantPack pack);

    /**
     * Puts a plan into an empty graph, which then keeps the plan and the buffers. It checks as {@link #execute} does. Not
     * every engine can do this, so plan with {@link PlanOption#CUDA_GRAPH}.
     *
     * @throws UnsupportedFunctionException before cuDNN 9.5
     */
    void populate(Graph graph, Descriptor plan, VariantPack pack);

    /**
     * Gives other buffers to a graph that this plan has populated. Graphs that are instantiated already do not change.
     *
     * @throws IllegalArgumentException if it is another graph, a copy of that one, or has other nodes by now
     * @throws UnsupportedFunctionException before cuDNN 9.5
     */
    void update(Graph graph, Descriptor plan, VariantPack pack);

    /**
     * Queues the reordering that some engines need of an {@link DataType#INT8X32} filter. Its output and input channels
     * must be multiples of 32.
     */
    void reorderFilter(Stream stream, FilterDescriptor descriptor, Buffer filter, Buffer reordered);

    /** Reorders a filter, and with it a bias of one {@code float} for each output channel. */
    void reorderFilterAndBias(
            Stream stream,
            FilterDescriptor descriptor,
            Buffer filter,
            Buffer reordered,
            Buffer bias,
            Buffer reorderedBias);

    /** Unsafe: returns the {@code cudaStream_t} that the handle was last set to, which may be destroyed by now. */
    long unsafeStream();

    /** Unsafe: returns the {@code cudnnHandle_t} for another library, which must not use it during a call here. */
    long unsafeHandle();

    /** Destroys it. A descriptor that uses it keeps it until that is closed. */
    @Override
    void close();
}
