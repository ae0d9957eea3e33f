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
        /** The engine's choice, which is shared memory where it has that and the peer is on this host. */
        BEST,
        /** The network, also within one host. */
        TCP
    }

    public AgentOptions {
        requireNonNull(networkInterface, "networkInterface");
        requireNonNull(transport, "transport");
        parameters = Map.copyOf(parameters);
    }

    /** Returns the options of an agent that only this host can reach. */
    public static AgentOptions defaults() {
        return new AgentOptions(Optional.empty(), Transport.BEST, Map.of());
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
