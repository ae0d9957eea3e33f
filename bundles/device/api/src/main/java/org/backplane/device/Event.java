package org.backplane.device;

import java.time.Duration;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** A timed point in a stream's work. It can be recorded again, and is thread-safe. */
@LiveObject
@ProviderType
public interface Event extends AutoCloseable {
    Device device();

    /** Returns whether the work before it is done. That is so for an event that was never recorded. */
    boolean isComplete();

    /** Waits for the work before it. */
    void synchronize();

    /**
     * Waits for both events, and returns the time between them as the device measured it.
     *
     * @throws IllegalStateException if either was never recorded
     * @throws IllegalArgumentException if they belong to different devices
     */
    Duration since(Event start);

    @Override
    void close();
}
