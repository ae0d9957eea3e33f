package org.backplane.transfer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * How an agent reaches its peers.
 *
 * @param networkInterface the interface, such as {@code eth0}, on which peers reach it; the loopback one if empty
 * @param parameters the engine's own, by name
 */
public record AgentOptions(Optional<String> networkInterface, Transport transport, Map<String, String> parameters) {
    /** What may carry the bytes between two processes. */
    public enum Transport {
        /** The network, also within one host. The bytes pass through the peer's agent, so they stop when it closes. */
        TCP,
        /**
         * Unsafe: shared memory, where the engine has that and a peer on this host has chosen it too, and otherwise the
         * network. That peer reads and writes this process directly, also for a while after this agent has closed. So
         * its transfers must have ended before exported memory is freed, or they corrupt this process.
         */
        UNSAFE_SHARED_MEMORY
    }

    public AgentOptions {
        requireNonNull(networkInterface, "networkInterface");
        requireNonNull(transport, "transport");
        parameters = Map.copyOf(parameters);
    }

    /** Returns the options of an agent that only this host can reach. */
    public static AgentOptions defaults() {
        return new AgentOptions(Optional.empty(), Transport.TCP, Map.of());
    }

    public AgentOptions withNetworkInterface(String name) {
        return new AgentOptions(Optional.of(name.strip()), transport, parameters);
    }

    public AgentOptions withTransport(Transport transport) {
        return new AgentOptions(networkInterface, transport, parameters);
    }

    public AgentOptions withParameter(String name, String value) {
        Map<String, String> all = new HashMap<>(parameters);
        all.put(name, value);
        return new AgentOptions(networkInterface, transport, all);
    }
}
