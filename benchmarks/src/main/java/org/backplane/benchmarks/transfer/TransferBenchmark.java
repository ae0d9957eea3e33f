package org.backplane.benchmarks.transfer;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.backplane.device.Accelerator;
import org.backplane.testkit.Container;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.AgentOptions.Transport;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/**
 * Java and Python write to one agent in a third process. They share one core and the very pages that they send, and take
 * short turns, so that each change in a shared host's speed falls on both sides of a ratio.
 *
 * <p>NIXL's progress threads all run on the target's core. On a writer's, one would spin for UCX's lock while the writer
 * that has it waits for the core, which stalls either language for milliseconds.
 */
public final class TransferBenchmark {
    private static final int RUNS = 9;
    private static final int WARM_UP_RUNS = 3;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private record Cores(String writers, String target) {}

    private final TransferAgent agent;
    private final Region local;
    private final RemoteRegion remote;
    private final Python python;

    private TransferBenchmark(TransferAgent agent, Region local, RemoteRegion remote, Python python) {
        this.agent = agent;
        this.local = local;
        this.remote = remote;
        this.python = python;
    }

    /** Takes a scratch folder, the folder that NIXL's wheel is unpacked in, the writers' core and the target's. */
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        Map<String, String> settings = Map.of("backplane.nixl.library", arguments[1]);
        Cores cores = new Cores(arguments[2], arguments[3]);
        Report report = new Report();
        try (Container container = new Container(folder, settings, TransferAgents.class, Accelerator.class)) {
            for (String bundle : List.of("device-api", "transfer-api", "transfer-nixl")) {
                container.built("backplane-" + bundle);
            }
            TransferAgents agents = container.service(TransferAgents.class);
            Path source = folder.resolve("source");
            report.add("TCP", compare(agents, Transport.TCP, source, cores));
            report.add("shared memory", compare(agents, Transport.UNSAFE_SHARED_MEMORY, source, cores));
        }
        System.out.println(report);
        System.exit(report.metAll() ? 0 : 1);
    }

    private static List<Run> compare(TransferAgents agents, Transport transport, Path source, Cores cores)
            throws Exception {
        try (Python target =
                        new Python("target", transport.name(), Long.toString(Workload.MEMORY_BYTES), cores.target());
                FileChannel file = FileChannel.open(source, CREATE, READ, WRITE);
                Arena arena = Arena.ofShared();
                TransferAgent agent =
                        agents.newAgent("java", AgentOptions.defaults().withTransport(transport))) {
            MemorySegment memory = file.map(FileChannel.MapMode.READ_WRITE, 0, Workload.MEMORY_BYTES, arena);
            memory.fill((byte) 1).force(); // Or the kernel would write it back during a run.
            Region local = agent.register("memory", memory);
            String metadata = target.line();
            moveThisThreadTo(cores.target()); // The engine starts now, and its threads stay where they start.
            RemoteRegion remote =
                    agent.unsafeLoadNative(Base64.getDecoder().decode(metadata)).region("0");
            moveThisThreadTo(cores.writers());
            try (Python writer = new Python(
                    "writer",
                    transport.name(),
                    source.toString(),
                    cores.target(),
                    metadata,
                    Long.toString(remote.address()))) {
                return new TransferBenchmark(agent, local, remote, writer).measure();
            }
        } finally {
            Files.deleteIfExists(source);
        }
    }

    private static void moveThisThreadTo(String core) throws IOException, InterruptedException {
        String thread = String.valueOf(
                Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
        Process taskset = new ProcessBuilder("taskset", "-cp", core, thread)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (taskset.waitFor() != 0) {
            throw new IOException("cannot move to core " + core);
        }
    }

    private List<Run> measure() throws Exception {
        List<Run> runs = new ArrayList<>();
        while (runs.size() < WARM_UP_RUNS + RUNS) {
            Map<Workload, Run.Times> times = new HashMap<>();
            for (Workload workload : Workload.ALL) {
                times.put(workload, inTurns(workload));
            }
            runs.add(new Run(times));
        }
        return runs.subList(WARM_UP_RUNS, runs.size());
    }

    private Run.Times inTurns(Workload workload) throws Exception {
        long inJava = 0;
        long inPython = 0;
        for (int turn = 0; turn < workload.turns(); turn++) {
            inJava += turn(workload);
            inPython += python.turn(workload);
        }
        double writes = (double) workload.turns() * workload.writes();
        return new Run.Times(inJava / writes / 1e3, inPython / writes / 1e3);
    }

    private long turn(Workload workload) throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        for (int write = 0; write < workload.writes(); write++) {
            agent.write(workload.batch(write, local, remote)).await(PATIENCE);
        }
        return System.nanoTime() - start;
    }
}
