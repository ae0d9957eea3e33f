package org.backplane.benchmarks.transfer;

import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.backplane.device.Accelerator;
import org.backplane.testkit.Container;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.AgentOptions.Transport;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;

/** Java and Python take turns to write to one agent in a third process. */
public final class TransferBenchmark {
    private static final int RUNS = 9;
    private static final Duration WARM_UP = Duration.ofSeconds(3);

    /** The host's speed drifts within a run, so each is made of several short turns. */
    private static final int TURNS_PER_RUN = 5;

    private static final long BYTES = 2L * 10_000 * 4096;
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final List<Workload> WORKLOADS = List.of(
            new Workload("8 B", 1, 8, 1000),
            new Workload("1 MiB", 1, 1 << 20, 100),
            new Workload("1,000 x 4 KiB", 1000, 4096, 4),
            new Workload("10,000 x 4 KiB", 10_000, 4096, 1));

    private TransferBenchmark() {}

    /** Takes a scratch folder, and the folder that NIXL's wheel is unpacked in. */
    public static void main(String[] folders) throws Exception {
        Map<String, String> settings = Map.of("backplane.nixl.library", folders[1]);
        try (Container container =
                new Container(Path.of(folders[0]), settings, TransferAgents.class, Accelerator.class)) {
            for (String bundle : List.of("device-api", "transfer-api", "transfer-nixl")) {
                container.built("backplane-" + bundle);
            }
            System.out.printf(
                    "%-14s %-15s %10s %10s  %s%n", "", "write", "Java, us", "Python, us", "Java's speed / Python's");
            for (Transport transport : Transport.values()) {
                compare(container.service(TransferAgents.class), transport);
            }
        }
    }

    private static void compare(TransferAgents agents, Transport transport) throws Exception {
        String size = Long.toString(BYTES);
        try (Python target = new Python(transport.name(), size);
                Arena arena = Arena.ofShared();
                TransferAgent agent =
                        agents.newAgent("java", AgentOptions.defaults().withTransport(transport))) {
            String metadata = target.line();
            Region local = agent.register("memory", arena.allocate(BYTES, 4096).fill((byte) 1));
            RemoteRegion remote =
                    agent.unsafeLoadNative(Base64.getDecoder().decode(metadata)).region("0");
            try (Python rival = new Python(transport.name(), size, metadata, Long.toString(remote.address()))) {
                for (Workload workload : WORKLOADS) {
                    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP.toNanos(); ) {
                        secondsPerTransfer(agent, workload, local, remote);
                    }
                    rival.secondsPerTransfer(workload);
                    double[] java = new double[RUNS];
                    double[] python = new double[RUNS];
                    for (int turn = 0; turn < RUNS * TURNS_PER_RUN; turn++) {
                        int run = turn / TURNS_PER_RUN;
                        java[run] += secondsPerTransfer(agent, workload, local, remote) / TURNS_PER_RUN;
                        python[run] += rival.secondsPerTransfer(workload) / TURNS_PER_RUN;
                    }
                    report(transport, workload, java, python);
                }
            }
        }
    }

    private static double secondsPerTransfer(TransferAgent agent, Workload workload, Region local, RemoteRegion remote)
            throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        for (int repeat = 0; repeat < workload.repeats(); repeat++) {
            agent.write(workload.batch(local, remote)).await(PATIENCE);
        }
        return (System.nanoTime() - start) / 1e9 / workload.repeats();
    }

    private static void report(Transport transport, Workload workload, double[] java, double[] python) {
        DoubleSummaryStatistics ratios = IntStream.range(0, RUNS)
                .mapToDouble(run -> python[run] / java[run])
                .summaryStatistics();
        System.out.printf(
                Locale.ROOT,
                "%-14s %-15s %10.1f %10.1f  %.2f (single runs: %.2f to %.2f)%n",
                transport == Transport.TCP ? "TCP" : "shared memory",
                workload.name(),
                1e6 * median(java),
                1e6 * median(python),
                median(python) / median(java),
                ratios.getMin(),
                ratios.getMax());
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
