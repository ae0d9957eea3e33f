package org.backplane.transfer.shell;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Requirement;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.spi.UserText;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgents;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code transfer:bench}. */
@Component
public final class BenchCommand implements Command {
    private static final long DEFAULT_BYTES = 256L << 20;
    private static final long DEFAULT_BLOCK = 1L << 20;
    private static final long MOST_BYTES = 1L << 40;

    private record Report(long bytes, long bytesPerSecond, boolean verified) {}

    private final BackendResolver resolver;

    @Activate
    public BenchCommand(@Reference BackendResolver resolver) {
        this.resolver = resolver;
    }

    @Override
    public Usage usage() {
        return new Usage(
                "transfer:bench",
                "Write scattered blocks between two agents in this JVM, and verify them",
                List.of(
                        new Usage.Option("--bytes", "N", "how much to move, such as 4096 or 2GiB; by default, 256MiB"),
                        new Usage.Option("--block", "N", "the size of a block; by default, 1MiB"),
                        new Usage.Option(
                                "--shared-memory", "", "use shared memory where the backend has it, and not TCP")),
                List.of(new Usage.Operand("BACKEND", false, this::backends)));
    }

    private List<String> backends() {
        return resolver.backends().stream()
                .filter(BenchCommand::makesAgents)
                .map(BackendStatus::name)
                .toList();
    }

    private static boolean makesAgents(BackendStatus backend) {
        return backend.contracts().contains(TransferAgents.class.getName());
    }

    @Override
    public Result run(Arguments arguments) throws InterruptedException, TimeoutException {
        long bytes = size(arguments, "--bytes", DEFAULT_BYTES, MOST_BYTES);
        long block = size(arguments, "--block", DEFAULT_BLOCK, Bench.MOST_BYTES_PER_ROUND);
        BackendStatus backend = resolver.awaitBackend(arguments.get("BACKEND"));
        if (!makesAgents(backend)) {
            throw new IllegalArgumentException(
                    backend.name() + " makes no transfer agents: use one of " + String.join(", ", backends()));
        }
        TransferAgents agents =
                resolver.resolve(TransferAgents.class, Requirement.any().backend(backend.name()));
        AgentOptions options = onLoopback()
                .withTransport(
                        arguments.find("--shared-memory").isPresent()
                                ? AgentOptions.Transport.UNSAFE_SHARED_MEMORY
                                : AgentOptions.Transport.TCP);

        Bench.Outcome outcome = new Bench(bytes, block, System.err::println).run(agents, options);

        Report report = new Report(bytes, outcome.bytesPerSecond(), outcome.verified());
        String text = String.format(
                Locale.ROOT,
                "%s: %,d bytes at %,.1f MB/s, %s",
                backend.name(),
                bytes,
                report.bytesPerSecond() / 1e6,
                report.verified() ? "verified" : "NOT verified");
        return report.verified()
                ? new Result(report, text)
                : new Result(report, text, Optional.of("the bytes that arrived differ from those that were sent"));
    }

    /** Mooncake must be told an interface, and each system has its own name for this one. */
    private static AgentOptions onLoopback() {
        try {
            NetworkInterface loopback = NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress());
            return loopback == null
                    ? AgentOptions.defaults()
                    : AgentOptions.defaults().withNetworkInterface(loopback.getName());
        } catch (SocketException noInterfaces) {
            return AgentOptions.defaults();
        }
    }

    private static long size(Arguments arguments, String option, long usual, long most) {
        return arguments.find(option).map(text -> parseSize(option, text, most)).orElse(usual);
    }

    private static long parseSize(String option, String text, long most) {
        long bytes = UserText.bytes(text).orElse(0);
        if (bytes >= 1 && bytes <= most) {
            return bytes;
        }
        throw new IllegalArgumentException("%s takes 1 to %d bytes, and got '%s': write a size such as 4096 or 16MiB"
                .formatted(option, most, text));
    }
}
