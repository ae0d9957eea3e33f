package org.backplane.nvidia.dnn;

import java.util.List;
import java.util.Optional;
import org.backplane.api.Contract;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;
import org.osgi.annotation.versioning.ProviderType;

/**
 * cuDNN 9. It is thread-safe.
 *
 * <p>Versions and descriptors need no GPU. A failure is a {@link NativeCallException} with the {@code cudnnStatus_t} and
 * cuDNN's last error text. What needs a newer cuDNN, or one of the {@link #missingLibraries}, throws
 * {@link UnsupportedFunctionException}.
 */
@Contract
@ProviderType
public interface Cudnn {
    /** Returns the version that is loaded. */
    CudnnVersion version();

    /** Returns the version whose headers the backend was written for. */
    CudnnVersion bindingVersion();

    /** Returns the CUDA version that the library was built with. */
    LibraryVersion cudaVersion();

    /** Returns a finding for each library that cuDNN needs only for some of its work, and lacks. */
    List<Finding> missingLibraries();

    /** Returns whether this version has the type, and the libraries that it needs are there. */
    boolean supports(DescriptorType type);

    /** Returns whether plans can go into CUDA graphs, which needs cuDNN 9.5. */
    boolean supportsCudaGraphs();

    /** Returns the name of a {@code cudnnStatus_t}. */
    String errorString(int status);

    /** Returns cuDNN's text for the latest failure that had one, on any thread. Its exception had it too. */
    Optional<String> lastError();

    Descriptor newDescriptor(DescriptorType type);

    /** Describes a filter by its output channels, its input channels and its size in each spatial dimension. */
    FilterDescriptor newFilter(DataType type, FilterDescriptor.Format format, int... dimensions);

    /**
     * Makes a handle for a device.
     *
     * @throws IllegalArgumentException if the device is not one of the {@code cuda} backend
     */
    CudnnHandle newHandle(Device device);

    /**
     * Returns an operation as a finished descriptor. Its tensors have the ids of {@link VariantPack#of}: the two operands,
     * then the result. Each must start at a multiple of 16 bytes.
     */
    Descriptor describe(Operation operation);

    /** Plans what {@link #describe} returns. */
    Descriptor plan(CudnnHandle handle, Operation operation, PlanOption... options);

    /**
     * Returns a finished execution plan for a graph of finished operations, from the best engine that works.
     *
     * @throws NativeCallException with the engines' reasons, if none works
     */
    Descriptor plan(CudnnHandle handle, List<Descriptor> operations, PlanOption... options);

    /**
     * Plans a forward convolution, runs it after the stream's queued work, and waits for it. To run one many times, keep
     * a {@link #plan}. Buffers are checked as by {@link CudnnHandle#execute}.
     */
    void convolve(Stream stream, Convolution convolution, Buffer input, Buffer filter, Buffer result);

    /** Plans and runs a matrix product, as {@link #convolve} does a convolution. */
    void multiply(Stream stream, MatrixProduct product, Buffer left, Buffer right, Buffer result);

    /**
     * Convolves two tensors into a buffer, and returns that as a tensor.
     *
     * @throws IllegalArgumentException if they do not have the convolution's layouts, or the buffer is too small
     */
    default TensorView convolve(
            Stream stream, Convolution convolution, TensorView input, TensorView filter, Buffer result) {
        if (!convolution.input().equals(TensorLayout.of(input.descriptor()))
                || !convolution.filter().equals(TensorLayout.of(filter.descriptor()))) {
            throw new IllegalArgumentException(
                    "the convolution was not made for %s and %s: make it from their descriptors"
                            .formatted(input.descriptor(), filter.descriptor()));
        }
        TensorView view = convolution.result().view(result);
        convolve(stream, convolution, input.buffer(), filter.buffer(), result);
        return view;
    }

    /**
     * Multiplies two tensors into a buffer, and returns that as a tensor.
     *
     * @throws IllegalArgumentException if their types or shapes do not fit, or the buffer is too small
     */
    default TensorView multiply(Stream stream, TensorView left, TensorView right, Buffer result) {
        MatrixProduct product = MatrixProduct.of(left.descriptor(), right.descriptor());
        TensorView view = product.result().view(result);
        multiply(stream, product, left.buffer(), right.buffer(), result);
        return view;
    }
}
