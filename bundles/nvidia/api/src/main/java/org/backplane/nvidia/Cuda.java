package org.backplane.nvidia;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.backplane.api.Contract;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/**
 * What the CUDA driver offers beyond {@link Accelerator}: modules, kernels and graphs. It is thread-safe.
 *
 * <p>Each device's work runs in its primary context, which the CUDA runtime and the libraries on it share. A call makes
 * that context current and restores the thread's own. A failure of the driver is a {@link NativeCallException} with its
 * {@code CUresult}, and a device of another backend an {@link IllegalArgumentException}.
 */
@Contract
@ProviderType
public interface Cuda {
    /** The name of the backend, and so of its devices' {@link Device#backend}. */
    String BACKEND = "cuda";

    /** Returns the newest CUDA version that the driver supports, such as {@code 13.0}. */
    LibraryVersion driverVersion();

    /** Returns the CUDA devices, also where {@link Accelerator} is served by another backend. */
    List<Device> devices();

    Device device(int index);

    /** Returns the compute capability; 90 stands for {@code sm_90}. */
    int architecture(Device device);

    /** Returns a {@code CUdevice_attribute}, by its number in {@code cuda.h}. */
    int attribute(Device device, int attribute);

    /** Returns the name of a {@code CUresult}, such as {@code CUDA_ERROR_OUT_OF_MEMORY}, if the driver knows it. */
    Optional<String> errorName(int status);

    /** Returns the description of a {@code CUresult}, if the driver knows it. */
    Optional<String> errorString(int status);

    /**
     * Loads PTX, a cubin or a fatbin on a device. Its kernels are native code, and trusted as such. A fatbin's
     * need a driver for CUDA 12.4 or newer.
     *
     * @throws IllegalArgumentException if a cubin or fatbin is cut short
     * @throws NativeCallException with the driver's log, if it refuses the code
     */
    CudaModule load(Device device, byte[] code);

    /** Returns whether {@link #enablePeerAccess} is possible for these two devices. */
    default boolean canAccessPeer(Device device, Device peer) {
        return false;
    }

    /**
     * Lets the kernels, copies and graphs of a device use the buffers of a peer, in that one direction. It lasts until the
     * backend is reloaded or updated, and a second call changes nothing.
     *
     * @throws IllegalArgumentException unless the device {@link #canAccessPeer}
     */
    default void enablePeerAccess(Device device, Device peer) {
        throw new UnsupportedOperationException("this backend has no peer access: update its bundle");
    }

    /**
     * Queues a copy of a whole buffer to the start of another, each on any device. The driver copies directly if peer
     * access is enabled, and otherwise through the host.
     *
     * @throws IndexOutOfBoundsException if the target is the smaller one
     */
    default void copyPeer(Stream stream, Buffer from, Buffer to) {
        throw new UnsupportedOperationException("this backend has no peer copies: update its bundle");
    }

    /** Returns an empty graph. */
    Graph newGraph(Device device);

    /**
     * Records what the work queues on the stream that it is given, and returns that as a graph. Nothing of it runs. The
     * stream lives for this call alone, and throws {@link IllegalStateException} for waits, events and segments.
     */
    Graph capture(Device device, Consumer<Stream> work);
}
