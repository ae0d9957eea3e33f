package org.backplane.nvidia;

import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Contract;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Compiles kernels at run time, keeps them by label and architecture, and loads each on a device at its first use
 * there. It is thread-safe, and what it has compiled outlives a swap of NVRTC and an update of the {@code cuda} bundle.
 *
 * <p>A label that is not compiled for the device in question is an {@link IllegalArgumentException}.
 */
@Contract
@ProviderType
public interface KernelManager {
    /** Compiled code, and whether it came from the disk cache. */
    record Build(CompiledProgram program, boolean cached) {}

    /**
     * Returns whether it can compile. It cannot with {@code NVTE_DISABLE_NVRTC=1}, with
     * {@code backplane.kernels.compile=false}, or while NVRTC is unavailable.
     */
    boolean isEnabled();

    /** Compiles a kernel for the architecture of every device. See {@link #compile(String, String, Program)}. */
    boolean compile(String label, String kernelName, String source, String fileName);

    /**
     * Compiles a kernel for the architecture of every device, or takes it from the disk cache. A device that NVRTC knows
     * gets a cubin with all of its own instructions, such as {@code sm_90a}, and a newer one gets PTX.
     *
     * <p>Threads that ask for the same kernel share one compile. A label that has another kernel gets the new one once
     * that has compiled, and no launch fails meanwhile.
     *
     * @param kernelName as in C++, such as {@code scale<float>}
     * @param program if it has an architecture of its own, it is compiled for that, and for the devices that can run it
     * @return whether NVRTC ran, which it does not for a kernel that the label or the disk cache has
     * @throws IllegalArgumentException if no device can run the program's own architecture
     * @throws CompileException with the compiler's log; the label is unchanged then
     * @throws BackendUnavailableException unless it {@link #isEnabled}
     */
    boolean compile(String label, String kernelName, Program program);

    /** Does as {@link #compile(String, String, Program)} for one device's architecture. */
    boolean compile(String label, String kernelName, Program program, Device device);

    /**
     * Compiles a program for its own architecture through the disk cache, with the CUDA headers. This needs no GPU, and
     * throws as {@link #compile(String, String, Program)} does.
     */
    Build build(Program program);

    boolean isCompiled(String label, Device device);

    /** Queues a kernel on the stream's device. See {@link CudaFunction#launch}. */
    void launch(String label, Stream stream, KernelLaunch launch);

    /**
     * Returns a label's function on a device, for its occupancy and its module's variables. It works until the label gets
     * another kernel or {@code cuda} is updated.
     */
    default CudaFunction function(String label, Device device) {
        throw new UnsupportedOperationException("this backend does not give out its functions: update its bundle");
    }

    /** Sets a label's preference on every device, also for kernels that replace it. */
    void setCacheConfig(String label, CacheConfig config);

    /**
     * Returns a kernel of existing PTX or a cubin. This needs no NVRTC.
     *
     * @param name its name in the code
     */
    Kernel newKernel(byte[] code, String name);
}
