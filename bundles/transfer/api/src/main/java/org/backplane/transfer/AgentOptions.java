package org.backplane.transfer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How an agent reaches its peers. It is immutable. */
public final class AgentOptions {
    /** What may carry the bytes between two processes. */
    public enum Transport {
        /**
         * The network, also within one host. The bytes pass through the peer's agent, so they stop when it closes. Only
         * between two GPUs of one host may an engine copy directly: let such transfers end before their memory is reused.
         */
        TCP,
        /**
         * Unsafe: shared memory, where the engine has that and a peer on this host has chosen it too, and otherwise the
         * network. That peer reads and writes this process directly, also for a while after this agent has closed. So
         * its transfers must have ended before exported memory is freed, or they corrupt this process.
         */
        UNSAFE_SHARED_MEMORY
    }

    private final @Nullable String networkInterface;
    private final Transport transport;
    private final Map<String, String> parameters;

    private AgentOptions(@Nullable String networkInterface, Transport transport, Map<String, String> parameters) {
        this.networkInterface = networkInterface;
        this.transport = requireNonNull(transport, "transport");
        this.parameters = Map.copyOf(parameters);
    }

    /** Returns the options of an agent that only this host can reach. */
    public static AgentOptions defaults() {
        return new AgentOptions(null, Transport.TCP, Map.of());
    }

    /** Names the interface, such as {@code eth0}, on which peers reach the agent. */
    public AgentOptions withNetworkInterface(String name) {
        return new AgentOptions(name.strip(), transport, parameters);
    }

    public AgentOptions withTransport(Transport transport) {
        return new AgentOptions(networkInterface, transport, parameters);
    }

    /** Sets one of the engine's own parameters. */
    public AgentOptions withParameter(String name, String value) {
        Map<String, String> all = new HashMap<>(parameters);
        all.put(name, value);
        return new AgentOptions(networkInterface, transport, all);
    }

    /** Returns the interface that was named. Without one, an agent uses loopback or is refused. */
    public Optional<String> networkInterface() {
        return Optional.ofNullable(networkInterface);
    }

    public Transport transport() {
        return transport;
    }

    public Map<String, String> parameters() {
        return parameters;
    }

    @Override
    public String toString() {
        return transport + " on " + networkInterface().orElse("loopback") + " with " + parameters;
    }
}
