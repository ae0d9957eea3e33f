package org.backplane.transfer;

import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Memory or a file that is registered with one agent. It is thread-safe.
 *
 * <p>It stays registered until it or its agent is closed, unless the caller drops them both.
 */
@LiveObject
@ProviderType
public interface Region extends Target, AutoCloseable {
    /**
     * Deregisters it, as soon as the agent's transfers that use it have ended. Memory that was in an exported descriptor
     * is kept until the agent closes, since nothing tells an agent whether a peer is still writing to it.
     */
    @Override
    void close();

    /**
     * Unsafe: closes it without keeping the memory for peers. Each must have finished with it, for one that writes to
     * freed memory corrupts this process.
     */
    void unsafeClose();
}
