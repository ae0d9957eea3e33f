package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.ascend.CommEngine.AICPU;
import static org.backplane.ascend.CommEngine.AICPU_TS;
import static org.backplane.ascend.CommEngine.CPU;
import static org.backplane.collective.DataType.INT8;

import java.util.Collections;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.Hccl;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources;
import org.backplane.ascend.HcclResources.Channel;
import org.backplane.ascend.HcclResources.CommThread;
import org.backplane.ascend.HcclResources.EngineContext;
import org.backplane.ascend.HcclResources.RemoteMemory;
import org.backplane.ascend.HcclResources.Workspace;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.testkit.Background;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.osgi.service.component.annotations.Reference;

/** The resource functions on two ranks, in a release that has them all. */
abstract class ResourcesSuite {
    @Reference
    Hccl hccl;

    private final CannStandIn cann;
    private List<Rank> ranks;
    private Rank first;
    private HcclResources resources;

    ResourcesSuite(CannStandIn cann) {
        this.cann = cann;
        this.hccl = cann.hccl;
    }

    @BeforeEach
    void join() throws Exception {
        ranks = cann.join(2);
        first = ranks.getFirst();
        resources = cann.hccl.resources(first.communicator);
    }

    @AfterEach
    void close() {
        ranks.forEach(Rank::close);
        // One ends on another thread if the collector was just releasing a view of its memory.
        CannStandIn.awaitCommunicators(0);
        CannStandIn.Chip.ATLAS_A2.use();
    }

    private static void refused(String text, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IllegalArgumentException.class).hasMessageContaining(text);
    }

    private long[] readAt(long address, long bytes) {
        try (Buffer view = first.communicator.device().unsafeAdoptBuffer(address, bytes)) {
            return first.read(view, INT8);
        }
    }

    @Test
    void aWorkspaceIsMadeOnceAndEndsWithTheCommunicator() {
        Workspace made = resources.workspace("工作区", 3);
        first.stream.fill(made.buffer(), (byte) 7);
        made.buffer().close();
        resources.close();
        resources = cann.hccl.resources(first.communicator);
        Workspace again = resources.workspace("工作区", 3);

        assertThat(List.of(made.created(), again.created())).containsExactly(true, false);
        assertThat(first.read(again.buffer(), INT8)).containsExactly(7, 7, 7);
        assertThatThrownBy(() -> resources.workspace("工作区", 4))
                .hasMessageContaining("HcclDevMemAcquire failed with status 1");

        first.communicator.close();
        assertThatThrownBy(() -> first.stream.fill(again.buffer(), (byte) 0)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(resources::stagingBuffer).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aWorkspaceIsNotFreedUnderARunningCopy() throws Exception {
        Buffer workspace = resources.workspace("state", 3).buffer();
        first.stream.fill(workspace, (byte) 7);
        Background<long[]> reading;
        try (var _ = CannStandIn.stall(first.stream)) {
            reading = Background.call(() -> first.read(workspace, INT8)).inside("AclDriver");
            first.communicator.close();
            assertThat(CannStandIn.call("standin_communicators")).isEqualTo(2);
        }

        assertThat(reading.result()).containsExactly(7, 7, 7);
        CannStandIn.awaitCommunicators(1);
    }

    @Test
    void aRegisteredWorkspaceLastsUntilTheOtherCommunicatorEnds() throws Exception {
        Buffer workspace = resources.workspace("state", 8).buffer();
        resources.registerMemory("own", workspace.slice(4, 4));
        try (Rank other = cann.join(1).getFirst()) {
            cann.hccl.resources(other.communicator).registerMemory("borrowed", workspace);
            first.communicator.close();
            assertThat(CannStandIn.call("standin_communicators")).isEqualTo(3);
        }

        CannStandIn.awaitCommunicators(1);
    }

    @Test
    void theExampleInTheDocsRuns() {
        Communicator communicator = first.communicator;
        List<CommThread> threads;
        try (Buffer weights = communicator.device().allocate(8)) {
            try (HcclResources resources = hccl.resources(communicator)) {
                threads = resources.acquireThreads(CommEngine.AICPU, 2, 1, 1);
                if (hccl.supports(HcclFunction.COMM_MEM_REG)) {
                    resources.registerMemory("weights", weights);
                }
            }
        }

        assertThat(threads).extracting(CommThread::notifies).containsExactly(2, 1, 1);
    }

    @Test
    void tagsAreCheckedInBytes() {
        assertThat(resources.workspace("界".repeat(85), 1).created()).isTrue();
        refused("256 bytes", () -> resources.workspace("界".repeat(85) + "x", 1));
        refused("0 bytes", () -> resources.registerTask("", _ -> {}));
        refused("NUL", () -> resources.createContext("a\0b", CPU, 1));
        refused("surrogate", () -> resources.findContext("\ud800", CPU));
        refused("0 bytes", () -> resources.workspace("empty", 0));
    }

    @Test
    void aPeersStagingBufferCanBeReadOnceAnOperationOnTheAiCpuHasLinkedTheRanks() throws Exception {
        Rank.each(ranks, Rank::connect);
        assertThatThrownBy(() -> resources.remoteStagingBuffer(1))
                .isInstanceOf(NativeCallException.class)
                .hasMessageContainingAll("rank 1", "HCCL_OP_EXPANSION_MODE=AI_CPU");
        ranks.forEach(Rank::close);
        ranks = cann.joinWith("standin_expand_on_ai_cpu", 2);
        first = ranks.getFirst();
        resources = cann.hccl.resources(first.communicator);
        Rank.each(ranks, rank -> {
            rank.stream.fill(cann.hccl.resources(rank.communicator).stagingBuffer(), (byte) (40 + rank.index));
            rank.communicator.barrier(rank.stream);
            rank.stream.synchronize();
        });

        assertThat(first.read(resources.remoteStagingBuffer(1), INT8))
                .hasSize(256)
                .containsOnly(41);
        refused("no rank 2", () -> resources.remoteStagingBuffer(2));
    }

    @Test
    void aNewerChipReducesMoreAndIsSparedTheCallThatWouldCrashIt() throws Exception {
        assertThat(first.communicator.supports(DataType.FLOAT64, Reduction.SUM)).isFalse();
        CannStandIn.Chip.ASCEND_950.use();
        Rank.each(cann.join(2), rank -> {
            try (rank) {
                Buffer buffer = rank.buffer(DataType.FLOAT64, 21);
                rank.communicator.allReduce(buffer, buffer, 1, DataType.FLOAT64, Reduction.SUM, rank.stream);

                assertThat(rank.read(buffer, DataType.FLOAT64)).containsExactly(42);
                assertThat(rank.communicator.asyncError()).isEmpty();
                assertThatThrownBy(() -> cann.hccl.resources(rank.communicator).remoteStagingBuffer(1 - rank.index))
                        .hasMessageContainingAll("HcclGetRemoteIpcHcclBuf", "Ascend950");
            }
        });
    }

    /** The stand-in's handles show the engine, the notifies and the index. */
    @Test
    void eachThreadGetsItsOwnConfigAndCanBeExported() {
        List<CommThread> threads = resources.acquireThreads(AICPU, 1, 0xfffe, 0);

        assertThat(threads)
                .containsExactly(
                        new CommThread(AICPU, 1, 0x2_0001_00),
                        new CommThread(AICPU, 0xfffe, 0x2_fffe_01),
                        new CommThread(AICPU, 0, 0x2_0000_02));
        assertThat(resources.exportThreads(threads.subList(0, 1), CommEngine.CPU_TS))
                .containsExactly(new CommThread(CommEngine.CPU_TS, 1, 0x1_0001_00));
        assertThatThrownBy(() -> resources.exportThreads(threads, CommEngine.AIV))
                .isInstanceOf(NativeCallException.class);
        refused("CPU or AICPU", () -> resources.acquireThreads(AICPU_TS, 1));
        refused("0 threads", () -> resources.acquireThreads(CPU));
        refused("65536 notifies", () -> resources.acquireThreads(CPU, 65_536));
        refused("41 threads", () -> resources.exportThreads(Collections.nCopies(41, threads.getFirst()), CPU));
        refused(
                "not this communicator's",
                () -> cann.hccl.resources(ranks.getLast().communicator).exportThreads(threads, CPU));
    }

    @Test
    void registeredMemoryReachesThePeerAndOutlastsItsBuffer() throws Exception {
        Rank second = ranks.getLast();
        Device device = second.communicator.device();
        HcclResources theirs = cann.hccl.resources(second.communicator);
        try (Buffer weights = second.buffer(INT8, 4, 5, 6);
                Buffer pinned = device.allocatePinned(8)) {
            theirs.registerMemory("weights", weights);
            theirs.registerMemory("pinned", pinned.slice(2, 4));
            refused("already", () -> theirs.registerMemory("weights", pinned));
            refused("belongs to ascend:1", () -> resources.registerMemory("weights", weights));
            refused("empty", () -> theirs.registerMemory("none", weights.slice(0, 0)));
            assertThatThrownBy(() -> theirs.registerMemory("__hccl_sym_win__1", weights))
                    .isInstanceOf(NativeCallException.class);
        }
        refused("no memory is registered", () -> resources.acquireChannel(CPU, 1, 0, "weights"));
        assertThatThrownBy(() -> resources.acquireChannel(CommEngine.CCU, 1, 0)).hasMessageContaining("status 5");

        // The stand-in's CPU engine refuses the nearest link, and takes the next.
        Background<Channel> other = Background.call(() -> theirs.acquireChannel(CPU, 0, 2, "weights", "pinned"));
        Channel channel = resources.acquireChannel(CPU, 1, 2);
        Rank.each(List.of(first), _ -> {
            List<RemoteMemory> offered = resources.remoteMemory(channel);
            assertThat(offered).extracting(RemoteMemory::tag).containsExactly("HcclBuffer", "weights", "pinned");
            assertThat(offered).extracting(RemoteMemory::onHost).containsExactly(false, false, true);
            assertThat(readAt(offered.get(1).unsafeAddress(), offered.get(1).byteSize()))
                    .containsExactly(4, 5, 6);
        });
        Channel foreign = other.result();
        refused("not this communicator's", () -> resources.remoteMemory(foreign));
    }

    @Test
    void aChannelIsMadeOnceAndCannotGrow() throws Exception {
        resources.registerMemory("late", first.buffer(INT8, 1));
        refused("pass 0 to 64", () -> resources.acquireChannel(AICPU, 1, 65));
        Background<Channel> other = Background.call(
                () -> cann.hccl.resources(ranks.getLast().communicator).acquireChannel(AICPU, 0, 64));
        Channel channel = resources.acquireChannel(AICPU, 1, 2);
        other.result();

        assertThat(resources.acquireChannel(AICPU, 1, 1)).isEqualTo(channel);
        List<ThrowingCallable> larger = List.of(
                () -> resources.acquireChannel(AICPU, 1, 3), () -> resources.acquireChannel(AICPU, 1, 2, "late"));
        larger.forEach(call -> assertThatThrownBy(call)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("cannot grow"));
    }

    @Test
    void aContextIsFoundWrittenAndDestroyedByTagAndEngine() {
        EngineContext context = resources.createContext("state", AICPU, 4);
        resources.writeContext("state", AICPU, 2, new byte[] {8, 9});

        assertThat(resources.findContext("state", AICPU)).contains(context);
        assertThat(resources.findContext("state", CPU)).isEmpty();
        assertThat(readAt(context.unsafeAddress(), 4)).containsExactly(0, 0, 8, 9);
        assertThatThrownBy(() -> resources.writeContext("state", AICPU, 3, new byte[2]))
                .isInstanceOf(IndexOutOfBoundsException.class);

        resources.destroyContext("state", AICPU);
        assertThat(resources.findContext("state", AICPU)).isEmpty();
        refused("no context", () -> resources.destroyContext("state", AICPU));
        refused("no context", () -> resources.writeContext("state", AICPU, 0, new byte[1]));
    }
}
