package org.backplane.transfer;

import org.backplane.api.Contract;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Makes transfer agents. It is thread-safe.
 *
 * <p>The lasting service uses the best engine that is installed. To choose one, ask the resolver:
 *
 * {@snippet :
 * resolver.resolve(TransferAgents.class, Requirement.any().backend("nixl"));
 * resolver.resolve(TransferAgents.class, Requirement.any().features(TransferAgents.OTHER_PROCESSES));
 * }
 */
@Contract(stateful = true)
@ProviderType
public interface TransferAgents {
    /** The feature of a backend whose agents reach those of other processes. */
    String OTHER_PROCESSES = "other-processes";

    /** The feature of a backend that follows {@link AgentOptions.Transport#UNSAFE_SHARED_MEMORY}. */
    String SHARED_MEMORY = "shared-memory";

    /** Makes an agent with {@link AgentOptions#defaults()}. */
    default TransferAgent newAgent(String name) {
        return newAgent(name, AgentOptions.defaults());
    }

    /**
     * Makes an agent. It opens no socket until it exports its descriptor or loads a peer.
     *
     * @param name how its peers know it: 1 to 255 characters, and no control character
     * @throws IllegalArgumentException if the name is not valid, or the backend cannot follow the options
     */
    TransferAgent newAgent(String name, AgentOptions options);
}
