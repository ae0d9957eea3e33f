package org.backplane.nvidia;

import org.backplane.api.LiveObject;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/** Compiled code that is loaded on each device at its first use there. It is thread-safe. */
@LiveObject
@ProviderType
public interface Kernel extends AutoCloseable {
    /** Returns its function on a device, which works until this kernel is closed or {@code cuda} is updated. */
    CudaFunction function(Device device);

    /** Queues it on the stream's device. See {@link CudaFunction#launch}. */
    void launch(Stream stream, KernelLaunch launch);

    /** Sets its preference on every device. */
    void setCacheConfig(CacheConfig config);

    /** Waits for its queued launches, and unloads it from every device. */
    @Override
    void close();
}
