package org.backplane.tests.soak;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.Requirement;
import org.backplane.device.Accelerator;
import org.backplane.testkit.Container;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/** Another JVM with an agent on each engine, whose memory has a known content. It listens on loopback. */
final class PeerJvm implements AutoCloseable {
    static final String SUBJECT = "the peer";
    static final String REGION = "cache";
    static final int BYTES = 64 << 10;
    static final MemorySegment CONTENT =
            MemorySegment.ofArray(Workload.bytes(new Random(1), BYTES)).asReadOnly();

    private static final List<String> ENGINES = List.of("nixl", "mooncake");

    private final Path folder;
    private volatile CompletableFuture<Map<String, byte[]>> descriptors = new CompletableFuture<>();
    private Process process;

    PeerJvm(Path folder) {
        this.folder = folder;
    }

    static MemorySegment newMemory() {
        return Arena.ofAuto().allocate(BYTES).copyFrom(CONTENT);
    }

    void start() throws IOException {
        process = new ProcessBuilder(Jvm.command(PeerJvm.class, Jvm.LIGHT, List.of(folder.toString())))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Map<String, byte[]> read = new HashMap<>();
        for (String engine : ENGINES) {
            read.put(
                    engine,
                    Base64.getDecoder()
                            .decode(requireNonNull(process.inputReader().readLine(), "the peer has ended")));
        }
        descriptors.complete(read);
    }

    /** Waits while there is no peer, so that no new agent is sent to the port of a dead one. */
    byte[] awaitDescriptor(String engine) {
        return descriptors.join().get(engine);
    }

    /** Kills it. */
    @Override
    public void close() {
        descriptors = new CompletableFuture<>();
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] arguments) throws Exception {
        Jvm.followParent();
        Path folder = Path.of(arguments[0]);
        Map<String, String> settings = new Libraries(folder).settings();
        settings.put("backplane.cache", folder.resolve("disk").toString());
        Container container = new Container(folder.resolve("peer"), settings, TransferAgents.class, Accelerator.class);
        for (String bundle : List.of("device-api", "transfer-api", "transfer-nixl", "transfer-mooncake")) {
            container.built("backplane-" + bundle);
        }
        List<TransferAgent> agents = new ArrayList<>();
        for (String engine : ENGINES) {
            TransferAgent agent = TransferWork.newAgent(container
                    .resolver()
                    .resolve(TransferAgents.class, Requirement.any().backend(engine)));
            agents.add(agent);
            agent.register(REGION, newMemory());
            System.out.println(Base64.getEncoder().encodeToString(agent.descriptor()));
        }
        try {
            Thread.currentThread().join();
        } finally {
            Reference.reachabilityFence(agents);
        }
    }
}
