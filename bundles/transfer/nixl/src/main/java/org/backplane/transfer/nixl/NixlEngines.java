package org.backplane.transfer.nixl;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Peer;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.EngineFactory;

/** Turns an agent's options into the parameters of NIXL's UCX plugin. */
record NixlEngines(NixlBinding nixl) implements EngineFactory {
    /** UCX's settings, as {@code KEY=value} with commas between. A {@code UCX_} variable overrides each. */
    private static final String UCX_SETTINGS = "engine_config";

    private static final String ERROR_HANDLING = "ucx_error_handling_mode";

    /**
     * Leaves out the transports by which a peer writes straight into this process, which no close can stop. Leaving out
     * their device does so also where {@code UCX_TLS} overrides the first setting. UCX's own shared segments go too: a
     * write through those to a killed peer never ends. The other intra-node device stays, which is that of
     * {@code cuda_ipc}, the direct copy between two GPUs.
     */
    private static final String NO_SHARED_MEMORY = ",TLS=^sm,SHM_DEVICES=^memory";

    @Override
    public Supplier<Engine> prepare(String agent, AgentOptions options) {
        if (options.parameters().containsKey(ERROR_HANDLING)) {
            throw new IllegalArgumentException(
                    ERROR_HANDLING + " cannot be set, since UCX would end this process when a peer dies: leave it out");
        }
        // Left alone, UCX listens on every interface.
        String settings = "NET_DEVICES=" + options.networkInterface().orElse("lo")
                + (options.transport() == AgentOptions.Transport.TCP ? NO_SHARED_MEMORY : "");
        Map<String, String> parameters = new TreeMap<>(options.parameters());
        parameters.merge(UCX_SETTINGS, settings, (theirs, ours) -> ours + "," + theirs);
        return () -> NixlEngine.start(nixl, agent, parameters);
    }

    @Override
    public Peer readNative(byte[] metadata) {
        return NixlMetadata.read(metadata);
    }

    /** Starts UCX with no transport that listens, and reads the metadata that NIXL writes. */
    void check() {
        try (Engine engine =
                NixlEngine.start(nixl, "check", Map.of(UCX_SETTINGS, "TLS=self", ERROR_HANDLING, "none"))) {
            NixlMetadata.read(engine.metadata());
        }
    }
}
