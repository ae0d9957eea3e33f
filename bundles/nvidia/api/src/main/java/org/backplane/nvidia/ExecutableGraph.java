package org.backplane.nvidia;

import org.backplane.api.LiveObject;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/** A graph that is ready to launch. It keeps the buffers and modules that it uses, and is thread-safe. */
@LiveObject
@ProviderType
public interface ExecutableGraph extends AutoCloseable {
    Device device();

    /**
     * Queues the whole graph. Launches of one graph never overlap, also on different streams.
     *
     * @throws IllegalArgumentException if the stream is of another device
     * @throws IllegalStateException if the stream is being captured; use {@link Graph#addChild} for that
     */
    void launch(Stream stream);

    /** Waits for its queued launches, and destroys it. */
    @Override
    void close();
}
