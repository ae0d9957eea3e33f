package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.collective.DataType.INT32;
import static org.backplane.tests.ascend.CannStandIn.call;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.backplane.api.LibraryVersion;
import org.backplane.ascend.HcclFunction;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.DeviceProperties;
import org.backplane.device.Stream;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.backplane.testkit.contract.CollectivesSuite;
import org.backplane.testkit.contract.Rank;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Launch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code ascend} and {@code hccl} on the stand-in release that has all nine optional functions. */
class AscendTest {
    private static CannStandIn cann;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        cann = new CannStandIn(folder, CannStandIn.Release.ALL);
    }

    @AfterAll
    static void stop() throws Exception {
        cann.close();
    }

    @Nested
    class Devices extends AcceleratorSuite {
        @Override
        protected Accelerator accelerator() {
            return cann.accelerator;
        }

        @Override
        protected AutoCloseable stall(Stream stream) throws Exception {
            return CannStandIn.stall(stream);
        }

        @Test
        void reportsItsVersionAndItsCards() {
            assertThat(cann.container.resolver().awaitBackend("ascend").version())
                    .contains(new LibraryVersion("9.2.0"));
            assertThat(accelerator().devices()).hasSize(4);
            assertThat(accelerator().device(3).properties())
                    .isEqualTo(new DeviceProperties("Ascend910B3", "Ascend910B3", 20, 1 << 30));
            assertThatThrownBy(() -> accelerator().device(0).allocate(1L << 31))
                    .hasMessageContainingAll("aclrtMalloc", "207001", "out of memory", "the device is full");
        }

        @Test
        void leavesAThreadOnTheDeviceThatItHad() {
            assertThat(call("aclrtSetDevice", 2)).isZero();

            assertThat(accelerator().device(1).call(() -> call("standin_current_device")))
                    .isEqualTo(1);
            accelerator().device(3).allocate(1).close();

            assertThat(call("standin_current_device")).isEqualTo(2);
        }

        @Test
        void fillsPinnedMemoryInTheStreamsOrder() throws Exception {
            Device device = accelerator().device(0);
            try (Stream stream = device.newStream();
                    Buffer onCard = device.allocate(600_000);
                    Buffer pinned = device.allocatePinned(600_000)) {
                stream.fill(pinned, (byte) 1);
                try (var _ = stall(stream)) {
                    stream.copy(pinned, onCard);
                    stream.fill(pinned, (byte) -2);
                }

                assertThat(read(stream, onCard)).containsOnly(1);
                assertThat(read(stream, pinned)).containsOnly(-2);
            }
        }

        @Test
        void copiesWithinTheHostInTheStreamsOrder() {
            Device device = accelerator().device(0);
            try (Stream stream = device.newStream();
                    Buffer from = device.allocatePinned(4);
                    Buffer to = device.allocatePinned(4)) {
                stream.fill(from, (byte) 5);
                stream.copy(from, to);
                assertThat(read(stream, to)).containsOnly(5);
            }
        }
    }

    @Nested
    class FourRanks extends CollectivesSuite {
        @Override
        protected Collectives collectives() {
            return cann.collectives;
        }

        @Override
        protected List<Device> devices() {
            return cann.accelerator.devices();
        }

        @AfterAll
        void nothingIsLeft() throws Exception {
            closeRanks();
            CannStandIn.awaitCommunicators(0);
        }

        /** The device is taken until the missing rank comes. The communicator that nobody waits for must go then. */
        @Override
        protected void afterGivingUp(RootInfo root) {
            Device first = devices().getFirst();
            assertThatThrownBy(() -> collectives().join(root, 1, 2, first, Duration.ofMillis(1)))
                    .hasMessageContaining("an earlier set-up on ascend:0 had not ended");
            collectives().join(root, 1, 2, devices().get(1), Rank.PATIENCE).close();
            collectives()
                    .join(collectives().newRootInfo(first), 0, 1, first, Rank.PATIENCE)
                    .close();
        }

        @Test
        void aFailedRdmaLinkIsAnAsynchronousError() throws Exception {
            List<Rank> ranks = cann.joinConnected(2);
            ranks.getFirst().communicator.barrier(ranks.getFirst().stream);
            call("standin_lose_link", 0);

            Rank.each(ranks, rank -> {
                assertThat(rank.communicator.asyncError()).get().asString().contains("status 21", "remote error");
                rank.stream.synchronize();
                assertThat(rank.communicator.abort()).isTrue();
                rank.close();
            });
        }

        @Test
        void theDeviceChoosesTheBackendAndForeignObjectsAreRefused() throws Exception {
            Device host = cann.host();
            RootInfo root = collectives().newRootInfo(host);
            assertThat(root.backend()).isEqualTo("host-collective");
            try (Communicator onHost = collectives().join(root, 0, 1, host, Rank.PATIENCE);
                    Stream hostStream = host.newStream();
                    Buffer hostBuffer = host.allocate(4)) {
                refused("only hccl has these resources", () -> cann.hccl.resources(onHost));
                eachRank(rank -> {
                    Buffer own = rank.buffer(INT32, 1);
                    Device next = devices().get((rank.index + 1) % rank.size);
                    try (Buffer neighbours = next.allocate(4);
                            Stream elsewhere = next.newStream()) {
                        Communicator comm = rank.communicator;
                        refused("buffer belongs to host:0", () -> comm.broadcast(hostBuffer, 1, INT32, 0, rank.stream));
                        refused("stream belongs to host:0", () -> comm.broadcast(own, 1, INT32, 0, hostStream));
                        refused(
                                "buffer belongs to " + next,
                                () -> comm.broadcast(neighbours, 1, INT32, 0, rank.stream));
                        refused("stream belongs to " + next, () -> comm.barrier(elsewhere));
                        refused("buffer belongs to ascend", () -> onHost.broadcast(own, 1, INT32, 0, hostStream));
                    }
                });
            }
        }
    }

    @Nested
    class Resources extends ResourcesSuite {
        Resources() {
            super(cann);
        }
    }

    @Nested
    class Rules extends VendorRulesSuite {
        Rules() {
            super(cann);
        }
    }

    @Nested
    class Callbacks extends CallbacksSuite {
        Callbacks() {
            super(cann);
        }
    }

    @Nested
    class FromTheShell {
        /** Starts the example's bundle, and returns what the commands print. */
        private static List<JsonNode> run(Launch launch, String... commands) throws Exception {
            Path example = Checkout.root()
                    .resolve("examples/all-reduce/target/backplane-example-all-reduce-1.0.0-SNAPSHOT.jar");
            String script = "start '" + example.toUri() + "'; " + String.join(" --json; ", commands) + " --json";
            Launch.Outcome outcome = launch.run("-Dbackplane.cuda.enabled=false", "-c", script);
            assertThat(outcome.status()).as(outcome.err()).isZero();
            return new ObjectMapper()
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(outcome.out())
                    .readAll();
        }

        private static void assertSums(JsonNode report, String backend) {
            assertThat(report.get("backend").asText()).isEqualTo(backend);
            assertThat(report.get("results"))
                    .hasSize(4)
                    .allSatisfy(
                            result -> assertThat(result).map(JsonNode::asInt).containsExactly(10, 20, 30, 40));
        }

        @Test
        void oneExampleRunsOnTheCardsAndOnTheHost(@TempDir Path folder) throws Exception {
            Launch launch = new Launch(folder).with("ASCEND_HOME_PATH", cann.root);

            List<JsonNode> out = run(
                    launch,
                    "backend:info hccl",
                    "collective:all-reduce",
                    "backend:prefer host",
                    "collective:all-reduce");

            for (HcclFunction function : HcclFunction.values()) {
                assertThat(out.getFirst().get("symbols").get(function.symbol()).asBoolean())
                        .isTrue();
            }
            assertSums(out.get(1), "hccl");
            assertSums(out.get(3), "host-collective");
        }

        @Test
        void withoutACardEachInstallIsTriedAndTheHostTakesOver(@TempDir Path folder) throws Exception {
            Path inHome = Files.createDirectories(folder.resolve("Ascend/ascend-toolkit/latest/lib64"));
            Files.copy(cann.library("libacl_rt.so"), inHome.resolve("libacl_rt.so"));
            Launch launch = new Launch(folder)
                    .with("ASCEND_OPP_PATH", cann.root.resolve("opp"))
                    .with("ASCEND_RT_VISIBLE_DEVICES", "");

            List<JsonNode> out = run(launch, "backend:info ascend", "collective:all-reduce");

            assertThat(out.getFirst().get("tried").findValuesAsText("path"))
                    .containsSubsequence(cann.root + "/lib64/libacl_rt.so", inHome + "/libacl_rt.so");
            assertThat(out.getFirst().get("findings").findValuesAsText("code")).containsOnly("NO_DEVICE");
            assertSums(out.get(1), "host-collective");
        }
    }
}
