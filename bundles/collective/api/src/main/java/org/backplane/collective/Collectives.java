package org.backplane.collective;

import java.time.Duration;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Contract;
import org.backplane.device.Device;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Sets up communication among the ranks of a job, each on its own device. It is thread-safe.
 *
 * <p>The device decides which backend serves a call: the one that takes the buffers of its accelerator, whichever was
 * asked. Where that one is missing, the call throws {@link BackendUnavailableException} with its findings.
 */
@Contract(stateful = true)
@ProviderType
public interface Collectives {
    /** The feature of a backend whose ranks can be in several processes. */
    String MULTI_PROCESS = "multi-process";

    /** With an accelerator's name appended, such as {@code cuda}, the feature of a backend that takes its buffers. */
    String BUFFERS_OF = "buffers-of-";

    /**
     * Begins the set-up of one communicator. One rank calls this, and gives the result to all. The vendor's library
     * listens on the network for them from here on.
     */
    RootInfo newRootInfo(Device device);

    /**
     * Joins a communicator, and waits until all its ranks have. Each calls this on its own thread or in its own process.
     *
     * @param rank from 0 to {@code size - 1}
     * @param size how many ranks there are; the same on all
     * @param deadline how long to wait
     * @throws IllegalArgumentException if the root info is of another backend than the one for this device
     * @throws BackplaneException if time is up, or the thread is interrupted. Begin again with a new root info.
     */
    Communicator join(RootInfo root, int rank, int size, Device device, Duration deadline);
}
