package org.backplane.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The implementation of a live object that queued work can use, such as a buffer, a module or a communicator. Its
 * {@code close()} begins with {@link PendingWork#await}.
 */
@ConsumerType
public interface StreamResource {
    /** Returns the same object each time. */
    PendingWork pendingWork();
}
