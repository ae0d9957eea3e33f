package org.backplane.tests.collective;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.collective.DataType.INT32;
import static org.backplane.collective.Reduction.SUM;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Requirement;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.Container;
import org.backplane.testkit.contract.CollectivesSuite;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract with four ranks on {@code host-collective}, and what that backend adds. */
class HostCollectiveTest extends CollectivesSuite {
    private Container container;
    private Collectives collectives;
    private Device host;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        container = new Container(folder, Map.of(), Accelerator.class, Collectives.class);
        for (String name : List.of("device-api", "device-host", "collective-api", "collective-host")) {
            container.built("backplane-" + name);
        }
        collectives = container.service(Collectives.class);
        host = container.service(Accelerator.class).device(0);
    }

    @AfterAll
    void stop() throws Exception {
        closeRanks();
        container.close();
    }

    @Override
    protected Collectives collectives() {
        return collectives;
    }

    @Override
    protected List<Device> devices() {
        return Collections.nCopies(4, host);
    }

    @Test
    void aJobOfSeveralProcessesIsRefused() {
        Collectives wide = container
                .resolver()
                .resolve(Collectives.class, Requirement.any().features(Collectives.MULTI_PROCESS));
        RootInfo fromACard = RootInfo.fromBytes(
                RootInfo.unsafeOf("nccl", new byte[128], true).toBytes());

        assertThatThrownBy(collectives.newRootInfo(host)::toBytes)
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContaining("host-collective joins only the threads of one JVM");
        assertThatThrownBy(() -> wide.newRootInfo(host))
                .hasMessageContaining("does not have the feature multi-process");
        refused(
                "is of nccl, and a rank on host:0 uses host-collective",
                () -> collectives.join(fromACard, 1, 2, host, Rank.PATIENCE));
    }

    @Test
    void rootInfoIsReadAndWrittenAsTheFirstReleaseDid() {
        byte[] released = HexFormat.of().parseHex("425052490100046863636c00030100fe900a03e7");
        RootInfo root = RootInfo.unsafeOf("hccl", new byte[] {1, 0, -2}, true);

        assertThat(RootInfo.fromBytes(released)).isEqualTo(root);
        assertThat(root.toBytes()).isEqualTo(released);
    }

    @Test
    void rootInfoThatWasDamagedOnTheWayIsRefused() {
        RootInfo root = RootInfo.unsafeOf("hccl", new byte[] {1, 0, -2}, true);
        byte[] bytes = root.toBytes();

        assertThat(RootInfo.fromBytes(bytes)).isEqualTo(root).hasSameHashCodeAs(root);
        refused("changed", () -> RootInfo.fromBytes(Arrays.copyOf(bytes, bytes.length + 1)));
        for (int index = 0; index < bytes.length; index++) {
            byte[] cut = Arrays.copyOf(bytes, index);
            byte[] flipped = bytes.clone();
            flipped[index] ^= 0x10;
            refused("end early", () -> RootInfo.fromBytes(cut));
            refused(index == 4 ? "format 17" : "the bytes", () -> RootInfo.fromBytes(flipped));
        }
    }

    @Test
    void setUpNamesTheRanksThatAreMissingOrWrong() throws Exception {
        RootInfo root = collectives.newRootInfo(host);
        assertThatThrownBy(() -> collectives.join(root, 1, 4, host, Duration.ofMillis(1)))
                .hasMessageContaining("no thread of this JVM came as rank 0, 2, 3:");

        Background<Communicator> first = Background.call(() -> collectives.join(root, 0, 2, host, Rank.PATIENCE))
                .inside("Lobby");
        while (first.thread().getState() != Thread.State.TIMED_WAITING) {
            Thread.onSpinWait();
        }
        refused("joined already", () -> collectives.join(root, 0, 2, host, Rank.PATIENCE));
        refused("one size", () -> collectives.join(root, 1, 3, host, Rank.PATIENCE));
        container.resolver().reload("host-collective");
        collectives.join(root, 1, 2, host, Rank.PATIENCE).close();
        first.result().close();
    }

    @Test
    void operationsThatDoNotMatchFailOnAllRanks() throws Exception {
        Rank.each(Rank.join(collectives, devices()), rank -> {
            try (rank) {
                int count = rank.index == 2 ? 1000 : 1;
                Buffer buffer = rank.buffer(INT32, new long[count]);
                rank.communicator.allReduce(buffer, buffer, count, INT32, SUM, rank.stream);

                assertThatThrownBy(rank.stream::synchronize)
                        .hasMessageContaining("rank 2 queued ALL_REDUCE of 1000 INT32");
                assertThat(rank.communicator.asyncError()).get().asString().contains("ALL_REDUCE of 1 INT32 by SUM");
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"closed", "aborted"})
    void aRankThatGoesFailsThoseThatWaitForIt(String how) throws Exception {
        Rank.each(Rank.join(collectives, devices()), rank -> {
            try (rank) {
                if (rank.index != 3) {
                    rank.communicator.barrier(rank.stream);
                    assertThatThrownBy(rank.stream::synchronize).hasMessageContaining("rank 3 was " + how);
                } else if (how.equals("aborted")) {
                    assertThat(rank.communicator.abort()).isTrue();
                }
            }
        });
    }

    @Test
    void operationsMatchInTheOrderOfTheCallsOnAnyStreams() throws Exception {
        eachRank(rank -> {
            Buffer first = rank.buffer(INT32, 1);
            Buffer second = rank.buffer(INT32, 10);
            try (Stream other = host.newStream()) {
                for (int round = 0; round < 5; round++) {
                    rank.communicator.allReduce(first, first, 1, INT32, SUM, rank.stream);
                    rank.communicator.allReduce(second, second, 1, INT32, SUM, other);
                }
            }
            assertThat(rank.read(first, INT32)).containsExactly(1024);
            assertThat(rank.read(second, INT32)).containsExactly(10_240);
        });
    }

    @Test
    void integersWrapAndShortFloatsRoundToEven() throws Exception {
        eachRank(rank -> {
            Buffer bytes = rank.buffer(DataType.INT8, 100);
            long[] nearTheLimit = rank.index == 0 ? new long[] {256, 258} : new long[] {1, 1};
            Buffer brain = rank.buffer(DataType.BFLOAT16, nearTheLimit);
            rank.communicator.allReduce(bytes, bytes, 1, DataType.INT8, SUM, rank.stream);
            rank.communicator.allReduce(brain, brain, 2, DataType.BFLOAT16, SUM, rank.stream);

            assertThat(rank.read(bytes, DataType.INT8)).containsExactly((byte) 400);
            assertThat(rank.read(brain, DataType.BFLOAT16)).containsExactly(256, 260);
        });
    }

    @Test
    void float8RoundsToEvenAndSaturatesAndAnAverageDoesNotOverflow() throws Exception {
        eachRank(rank -> {
            boolean first = rank.index == 0;
            TensorView precise = rank.tensor(DataType.FLOAT8_E4M3, first ? 16 : 1, first ? 18 : 1, -448);
            TensorView wide = rank.tensor(DataType.FLOAT8_E5M2, 57_344);
            TensorView halves = rank.tensor(DataType.FLOAT16, 60_000);
            rank.communicator.allReduce(precise, precise, SUM, rank.stream);
            rank.communicator.allReduce(wide, wide, SUM, rank.stream);
            rank.communicator.allReduce(halves, halves, Reduction.AVERAGE, rank.stream);

            assertThat(rank.read(precise.buffer(), DataType.FLOAT8_E4M3)).containsExactly(16, 20, -448);
            assertThat(rank.read(wide.buffer(), DataType.FLOAT8_E5M2)).containsExactly(57_344);
            assertThat(rank.read(halves.buffer(), DataType.FLOAT16)).containsExactly(60_000);
        });
    }

    @ParameterizedTest
    @CsvSource({"FLOAT8_E4M3, 126", "FLOAT8_E5M2, 123"})
    void everyFiniteFloat8IsItsOwnAverage(DataType type, int largest) throws Exception {
        long[] codes = Rank.series(2 * largest, i -> (byte) (i < largest ? i + 1 : 0x80 | (i - largest + 1)));
        eachRank(rank -> {
            TensorView all = TensorView.of(rank.buffer(DataType.INT8, codes), type.elementType(), codes.length);
            rank.communicator.allReduce(all, all, Reduction.AVERAGE, rank.stream);
            assertThat(rank.read(all.buffer(), DataType.INT8)).isEqualTo(codes);
        });
    }
}
