package org.backplane.transfer.spi;

import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import org.backplane.spi.BackendContext;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Owner;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/** The {@link TransferAgents} of one generation, over its engines. */
public final class CheckedAgents implements TransferAgents {

    private final Owner generation;
    private final String backend;
    private final EngineFactory engines;
    private final CallThreads threads;

    public CheckedAgents(BackendContext context, String backend, EngineFactory engines) {
        this.generation = context;
        this.backend = backend;
        this.engines = engines;
        this.threads = context.threads(CallThreads.UNLIMITED, 0);
    }

    @Override
    public TransferAgent newAgent(String name, AgentOptions options) {
        Names.checked(name, "an agent");
        options.networkInterface().ifPresent(CheckedAgents::requireInterface);
        Endpoint endpoint = new Endpoint(backend, name, engines.prepare(name, options));
        return CheckedAgent.create(generation, endpoint, engines, threads);
    }

    private static void requireInterface(String name) {
        List<String> known;
        try {
            known = NetworkInterface.networkInterfaces()
                    .map(NetworkInterface::getName)
                    .toList();
        } catch (SocketException noneHasAnAddress) {
            known = List.of();
        }
        if (!known.contains(name)) {
            throw new IllegalArgumentException(
                    "no network interface '%s' has an address here: use one of %s".formatted(name, known));
        }
    }
}
