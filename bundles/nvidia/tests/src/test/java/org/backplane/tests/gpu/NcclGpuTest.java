package org.backplane.tests.gpu;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendStatus;
import org.backplane.collective.Collectives;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.RootInfo;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.testkit.Background;
import org.backplane.testkit.Container;
import org.backplane.testkit.contract.CollectivesSuite;
import org.backplane.testkit.contract.Rank;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.nccl.NcclWheel;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contract on {@code nccl}, with one rank for each device. Without a GPU it runs on stand-ins, with two. */
class NcclGpuTest extends CollectivesSuite {
    private Container container;
    private Collectives collectives;
    private List<Device> devices;
    private Path standIn;

    @BeforeAll
    void start(@TempDir Path folder) throws Throwable {
        // NCCL listens for its ranks. All of them are here, so it must do that on loopback alone.
        setVariable("NCCL_SOCKET_IFNAME", "lo");
        setVariable("NCCL_IB_DISABLE", "1");
        setVariable("NCCL_RAS_ENABLE", "0");
        Map<String, String> settings = new HashMap<>();
        if (!CudaDriver.isReal()) {
            standIn = NcclWheel.standIn(folder);
            settings.put("backplane.nccl.library", standIn.toString());
        }
        container = CudaDriver.start(folder, settings, Collectives.class);
        container.built("backplane-collective-api");
        container.built("backplane-nvidia-nccl");
        BackendStatus status = container.resolver().awaitBackend("nccl");
        assertThat(status.state()).as("%s", status.findings()).isEqualTo(BackendStatus.State.AVAILABLE);
        collectives = container.service(Collectives.class);
        devices = container.service(Accelerator.class).devices();
        System.out.printf(
                "NCCL %s from %s on %s%n",
                status.version().orElseThrow(), status.path().orElseThrow(), devices);
    }

    private static void setVariable(String name, String value) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle setenv = linker.downcallHandle(
                linker.defaultLookup().find("setenv").orElseThrow(),
                FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT));
        try (Arena arena = Arena.ofConfined()) {
            assertThat((int) setenv.invokeExact(arena.allocateFrom(name), arena.allocateFrom(value), 1))
                    .isZero();
        }
    }

    @AfterAll
    void stop() throws Throwable {
        closeRanks();
        if (standIn != null) {
            assertThat(callStandIn("standin_communicators"))
                    .as("communicators left")
                    .isZero();
        }
        CudaDriver.stop(container);
    }

    private int callStandIn(String function) throws Throwable {
        MemorySegment address = SymbolLookup.libraryLookup(standIn, Arena.global())
                .find(function)
                .orElseThrow();
        return (int) Linker.nativeLinker()
                .downcallHandle(address, FunctionDescriptor.of(JAVA_INT))
                .invokeExact();
    }

    @Override
    protected Collectives collectives() {
        return collectives;
    }

    @Override
    protected List<Device> devices() {
        return devices;
    }

    @Test
    void aRankJoinsByTheBytesOfARootInfo() {
        RootInfo root =
                RootInfo.fromBytes(collectives.newRootInfo(devices.getFirst()).toBytes());

        try (Communicator alone = collectives.join(root, 0, 1, devices.getFirst(), Rank.PATIENCE)) {
            assertThat(root.backend()).isEqualTo("nccl");
            assertThat(alone.asyncError()).isEmpty();
        }
    }

    @Test
    void aCloseEndsAndThrowsWhenARankIsLostMeanwhile() throws Throwable {
        assumeTrue(standIn != null, "needs the stand-in");
        List<Rank> ranks = Rank.join(collectives, devices);
        Rank first = ranks.getFirst();
        first.communicator.barrier(first.stream);
        Background<?> closing = Background.run(first::close).inside("Backlog");

        callStandIn("standin_lose_rank");
        assertThatThrownBy(closing::result)
                .hasMessageContaining("results are undefined")
                .cause()
                .hasMessageContaining("a remote rank was lost");

        assertThat(ranks.getLast().communicator.asyncError()).get().asString().contains("a remote rank was lost");
        ranks.forEach(Rank::close);
    }

    @Test
    void anUpdateGivesUpAnOperationWhoseOtherRankItHasClosed() throws Exception {
        assumeTrue(standIn != null, "needs the stand-in");
        closeRanks();
        List<Rank> ranks = Rank.join(collectives, devices);
        Rank first = ranks.getFirst();
        first.communicator.barrier(first.stream);

        container.built("backplane-nvidia-nccl").update();

        first.stream.synchronize();
        assertThatThrownBy(first.communicator::asyncError).isInstanceOf(BackendRetiredException.class);
        ranks.forEach(Rank::close);
    }

    @Test
    void anAbortFreesAStreamThatWaitsForALostRank() throws Exception {
        assumeTrue(devices.size() > 1, "needs two devices");
        List<Rank> ranks = Rank.join(collectives, devices);
        Rank.each(ranks, rank -> {
            rank.communicator.barrier(rank.stream);
            rank.stream.synchronize();
        });
        Rank first = ranks.getFirst();
        Buffer buffer = first.buffer(DataType.INT32, 1);
        first.communicator.allReduce(buffer, buffer, 1, DataType.INT32, Reduction.SUM, first.stream);
        assertThat(first.stream.isIdle()).isFalse();

        Rank.each(ranks, rank -> {
            assertThat(rank.communicator.abort()).isTrue();
            rank.stream.synchronize();
            rank.close();
        });
    }
}
