package org.backplane.transfer.spi;

import java.util.function.Supplier;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Peer;
import org.osgi.annotation.versioning.ConsumerType;

/** Makes the engines of one generation of a backend. It is thread-safe. */
@ConsumerType
public interface EngineFactory {
    /**
     * Checks an agent's options, and returns what starts its engine. That runs when the agent first needs a peer.
     *
     * @throws IllegalArgumentException if the engine cannot follow them
     */
    Supplier<Engine> prepare(String agent, AgentOptions options);

    /**
     * Returns the agent that the engine's own metadata describes. An engine that overrides this can exchange its
     * metadata with programs that do not use Backplane.
     *
     * @throws IllegalArgumentException if the bytes are not such metadata
     */
    default Peer readNative(byte[] metadata) {
        throw new UnsupportedOperationException(
                "this backend has no descriptor of its own: use descriptor() and load(), or the nixl backend");
    }
}
