package org.backplane.nvidia;

import java.util.List;
import org.backplane.api.LiveObject;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Code that is loaded on one device. It is thread-safe. A name that is not one of its kernels is an
 * {@link IllegalArgumentException}.
 */
@LiveObject
@ProviderType
public interface CudaModule extends AutoCloseable {
    Device device();

    /** Returns a kernel by its name in the code, which is mangled unless it is {@code extern "C"}. */
    CudaFunction function(String name);

    /** See {@link CudaFunction#launch}. */
    void launch(String function, Stream stream, KernelLaunch launch);

    /** See {@link CudaFunction#setCacheConfig}. */
    void setCacheConfig(String function, CacheConfig config);

    /** See {@link CudaFunction#parameterSizes}. */
    List<Integer> parameterSizes(String function);

    /** See {@link CudaFunction#residentBlocks}. */
    default int residentBlocks(String function, int threads, int sharedMemory) {
        throw new UnsupportedOperationException("this backend cannot tell a kernel's occupancy: update its bundle");
    }

    /**
     * Returns the memory of a {@code __device__} or {@code __constant__} variable, by its name in the code. Close it like
     * any other buffer; that frees nothing, and the module stays loaded until then.
     *
     * @throws IllegalArgumentException if the module has no such variable
     */
    default Buffer global(String name) {
        throw new UnsupportedOperationException("this backend cannot reach a module's variables: update its bundle");
    }

    /** See {@link CudaFunction#unsafeHandle}. */
    long unsafeFunctionHandle(String function);

    /** Waits for its queued launches, and unloads it. A graph that uses it keeps it loaded until that is closed. */
    @Override
    void close();
}
