package org.backplane.tests.gpu;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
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
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.Graph;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.Container;
import org.backplane.testkit.contract.CollectivesSuite;
import org.backplane.testkit.contract.Rank;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.nccl.NcclWheel;
import org.backplane.tests.support.StandIns;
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
            assertThat(StandIns.call(standIn.toString(), "standin_communicators"))
                    .as("communicators left")
                    .isZero();
        }
        CudaDriver.stop(container);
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
        Background<?> closing = Background.run(first::close).inside("PendingWork");

        StandIns.call(standIn.toString(), "standin_lose_rank");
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
        Rank.each(ranks, Rank::connect);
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

    @Test
    void anAbortReturnsWhileAGraphStillUsesTheCommunicator() throws Throwable {
        closeRanks();
        List<Rank> ranks = Rank.join(collectives, devices);
        Cuda cuda = container.service(Cuda.class);
        Graph[] graphs = new Graph[ranks.size()];
        Rank.each(ranks, rank -> {
            TensorView sum = rank.tensor(DataType.INT32, 1);
            graphs[rank.index] = cuda.capture(
                    rank.stream.device(), stream -> rank.communicator.allReduce(sum, sum, Reduction.SUM, stream));
        });

        try (var _ = outsideUser()) {
            Rank.each(ranks, rank -> assertThat(rank.communicator.abort()).isTrue());
            List.of(graphs).forEach(Graph::close);
        }

        ranks.forEach(Rank::close);
        awaitNoCommunicators();
    }

    @Test
    void aCloseAndADeadlineDoNotWaitForRanksInOtherProcesses() throws Throwable {
        assumeTrue(standIn != null, "needs the stand-in");
        closeRanks();
        Device device = devices.getFirst();
        Communicator joined = collectives.join(collectives.newRootInfo(device), 0, 1, device, Rank.PATIENCE);
        RootInfo neverFull = collectives.newRootInfo(device);

        try (var _ = outsideUser()) {
            Background<?> closing = Background.run(joined::close);
            assertThatThrownBy(() -> collectives.join(neverFull, 0, 2, device, Duration.ofMillis(1)))
                    .hasMessageContaining("was not set up within");
            closing.result();
            assertThat(StandIns.call(standIn.toString(), "standin_communicators"))
                    .isEqualTo(2);
        }

        awaitNoCommunicators();
    }

    @Test
    void anUpdateOfCudaEndsTheCommunicatorsOnIt() throws Throwable {
        closeRanks();
        List<Rank> ranks = Rank.join(collectives, devices);

        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(ranks.getFirst().communicator::rank).isInstanceOf(BackendRetiredException.class);
        container.resolver().awaitBackends();
        awaitNoCommunicators();
    }

    /** Tells the stand-in of a graph or a rank in another process, until the result is closed. */
    private AutoCloseable outsideUser() throws Exception {
        if (standIn == null) {
            return () -> {};
        }
        StandIns.call(standIn.toString(), "standin_add_outside_user");
        return () -> StandIns.call(standIn.toString(), "standin_remove_outside_user");
    }

    private void awaitNoCommunicators() throws Exception {
        while (standIn != null && StandIns.call(standIn.toString(), "standin_communicators") != 0) {
            LockSupport.parkNanos(1_000_000);
        }
    }
}
