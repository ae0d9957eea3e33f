package org.backplane.nvidia;

import java.util.List;
import org.backplane.api.NativeCallException;
import org.backplane.device.Stream;

/** A kernel of a module. It needs no closing, and works for as long as the module is open. */
public record CudaFunction(CudaModule module, String name) {
    /**
     * Queues the kernel. It takes no lock and allocates nothing.
     *
     * @throws IllegalArgumentException if the number or a size of the arguments is not the kernel's, or the stream or a
     *     buffer is of another device
     * @throws NativeCallException if the device refuses the grid, the block, the cluster or the shared memory
     */
    public void launch(Stream stream, KernelLaunch launch) {
        module.launch(name, stream, launch);
    }

    public void setCacheConfig(CacheConfig config) {
        module.setCacheConfig(name, config);
    }

    /** Returns the size of each parameter, in bytes. */
    public List<Integer> parameterSizes() {
        return module.parameterSizes(name);
    }

    /**
     * Returns how many blocks of this kernel the device can run at once, which is the largest cooperative grid.
     *
     * @param threads in each block
     * @param sharedMemory the dynamic shared memory of each block, in bytes
     */
    public int residentBlocks(int threads, int sharedMemory) {
        return module.residentBlocks(name, threads, sharedMemory);
    }

    /** Unsafe: returns the {@code CUfunction} for another library, which must not use it once the module is closed. */
    public long unsafeHandle() {
        return module.unsafeFunctionHandle(name);
    }
}
