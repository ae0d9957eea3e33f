package org.backplane.transfer.mooncake;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgents;
import org.backplane.transfer.spi.CheckedAgents;
import org.backplane.transfer.spi.EngineFactory;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code mooncake} backend. It has no check, since even an empty engine listens on every address. */
@Component
public final class MooncakeProvider implements BackendProvider {
    private static final String NAME = "mooncake";
    private static final String LIBRARY = "libtransfer_engine.so";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME, TransferAgents.class)
                .withRanking(10)
                .withLibrary(Library.named(LIBRARY)
                        .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                        .withInstallHint("build Mooncake's transfer engine from source with -DBUILD_SHARED_LIBS=ON"
                                + " (its CUDA and non-CUDA wheels lack the C API)"));
    }

    @Override
    public void open(BackendContext context) {
        MooncakeBinding mooncake = context.bind(MooncakeBinding.class);
        // A build with CUDA links its runtime, whose functions are then found through this library.
        boolean hasCuda =
                context.openBeside(LIBRARY).find("cudaPointerGetAttributes").isPresent();
        EngineFactory engines = (agent, options) -> {
            String host = advertisedAddress(options);
            return () -> MooncakeEngine.start(mooncake, hasCuda, agent, host);
        };
        context.feature(TransferAgents.OTHER_PROCESSES);
        context.provide(TransferAgents.class, new CheckedAgents(context, NAME, engines));
    }

    private static String advertisedAddress(AgentOptions options) {
        if (!options.parameters().isEmpty()) {
            throw new IllegalArgumentException("mooncake takes no parameter, and got "
                    + options.parameters().keySet() + ": use its MC_ environment variables");
        }
        String name = options.networkInterface()
                .orElseThrow(() -> new IllegalArgumentException(
                        "mooncake listens on every address of this host, so it has no default: confine the process to"
                                + " a trusted network, and name an interface with AgentOptions.withNetworkInterface"));
        try {
            return Stream.ofNullable(NetworkInterface.getByName(name))
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(Inet4Address.class::isInstance)
                    .map(InetAddress::getHostAddress)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(
                            "the network interface '" + name + "' has no IPv4 address: name one that has"));
        } catch (SocketException e) {
            throw new BackplaneException("cannot read the network interface '" + name + "': " + e.getMessage(), e);
        }
    }
}
