package org.backplane.collective.spi;

import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.backplane.device.Device;
import org.osgi.annotation.versioning.ConsumerType;

/** Unsafe: a vendor's set-up calls. {@link CheckedCollectives} has checked every argument. It is thread-safe. */
@ConsumerType
public interface CollectiveDriver {
    /**
     * What never changes about a driver.
     *
     * @param name the backend's name
     * @param accelerator the name of the accelerator whose buffers and streams it takes
     * @param multiProcess whether its ranks can be in several processes
     * @param rootInfoBytes the size of the vendor's root info
     */
    record Traits(String name, String accelerator, boolean multiProcess, int rootInfoBytes) {}

    Traits traits();

    /** Returns the vendor's root info. It is called on a platform thread, with the device current. */
    byte[] newRootInfo();

    /**
     * Waits for all ranks. It is called on the application's thread, with no device current.
     *
     * @param deadline how long it may take
     * @throws TimeoutException with what is known of the cause as its message
     */
    RankDriver join(byte[] root, int rank, int size, Device device, Duration deadline)
            throws TimeoutException, InterruptedException;
}
