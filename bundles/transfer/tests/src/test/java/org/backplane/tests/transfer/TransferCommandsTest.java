package org.backplane.tests.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.example.kvcache.PrefillCommand;
import org.backplane.testkit.Background;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code transfer:bench} and the example, through the start script. */
class TransferCommandsTest {
    /** Shared, so that NIXL is probed once. */
    @TempDir
    static Path folder;

    private static Launch withNixl() throws IOException {
        return launch().with("BACKPLANE_LIBRARY_PATH", Needs.wheel("nixl-cu12"));
    }

    private static Launch launch() throws IOException {
        return new Launch(folder).with("BACKPLANE_PROBE_TIMEOUT", "90s");
    }

    /** Standard error is free: the engine may log that the other process has left first. */
    private static JsonNode lastValue(Launch.Outcome outcome) throws IOException {
        assertThat(outcome.status()).as(outcome.err()).isZero();
        return new ObjectMapper().readTree(outcome.out().lines().toList().getLast());
    }

    @Test
    void benchVerifiesWhatItMovesAndRefusesABadSize() throws Exception {
        Launch.Outcome outcome = withNixl()
                .run(
                        "-c",
                        "transfer:bench --json --bytes 1 local-transfer;"
                                + " transfer:bench --json --bytes 70000001 --block 4KiB nixl;"
                                + " transfer:bench --json --shared-memory --bytes 3MB NIXL;"
                                + " transfer:bench --bytes -1 nixl");

        List<JsonNode> reports = new ArrayList<>();
        for (String line : outcome.out().lines().toList()) {
            reports.add(new ObjectMapper().readTree(line));
        }
        assertThat(reports).map(report -> report.get("bytes").asLong()).containsExactly(1L, 70_000_001L, 3_000_000L);
        assertThat(reports).allMatch(report -> report.get("verified").asBoolean());
        assertThat(reports).allMatch(report -> report.get("bytesPerSecond").asLong() > 0);
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.err()).contains("--bytes takes 1 to", "'-1'");
    }

    /** With no GPU, UCX has no {@code cuda_ipc} to show. It says which devices it was told to leave out, and opened. */
    @Test
    void theDefaultTransportLeavesOutHostSharedMemoryAndNotTheGpusDirectCopy() throws Exception {
        Launch.Outcome outcome = withNixl()
                .with("NIXL_LOG_LEVEL", "DEBUG")
                .with("UCX_LOG_LEVEL", "debug")
                .with("UCX_TLS", "all")
                .run("-c", "transfer:bench --json --bytes 1 nixl");

        assertThat(lastValue(outcome).get("verified").asBoolean()).isTrue();
        assertThat(outcome.err().lines().filter(line -> line.contains("SHM_DEVICES=")))
                .isNotEmpty()
                .allMatch(line -> line.contains("SHM_DEVICES=^memory"));
        assertThat(outcome.err())
                .contains("using tcp/lo")
                .doesNotContain("using cma/", "using posix/", "using sysv/", "is not available, please use");
    }

    @Test
    void benchRunsMooncakeInANetworkNamespace() throws Exception {
        List<String> inNamespace = List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");
        Launch launch = launch().with("BACKPLANE_MOONCAKE_LIBRARY", Engines.mooncake(folder));
        // Containers often forbid namespaces, and nothing can be installed to change that.
        assumeTrue(
                new ProcessBuilder("sh", "-c", "unshare -rn ip link set lo up")
                                .start()
                                .waitFor()
                        == 0,
                "needs unshare, ip, and the right to make a network namespace");
        List<String> command = new ArrayList<>(inNamespace);
        command.addAll(
                List.of("sh", Launch.script(), "-c", "transfer:bench --json --bytes 8MiB --block 4096 mooncake"));

        Process process = launch.builder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();

        try {
            assertThat(new ObjectMapper()
                            .readTree(process.getInputStream())
                            .get("verified")
                            .asBoolean())
                    .isTrue();
            assertThat(process.waitFor()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    void prefillHandsAPagedCacheToDecode() throws Exception {
        URL example = PrefillCommand.class.getProtectionDomain().getCodeSource().getLocation();
        String start = "start '" + example + "'; ";
        Launch launch = withNixl();

        Background<Launch.Outcome> prefill =
                Background.call(() -> launch.run("-c", start + "kvcache:prefill --json handover"));
        JsonNode received = lastValue(launch.run("-c", start + "kvcache:decode --json handover"));

        assertThat(received).isEqualTo(lastValue(prefill.result()));
        assertThat(received.get("pages").asInt()).isEqualTo(384);
        assertThat(folder.resolve("handover")).doesNotExist();
    }
}
