package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.backplane.collective.DataType.BFLOAT16;
import static org.backplane.collective.DataType.INT16;
import static org.backplane.collective.DataType.INT32;
import static org.backplane.collective.DataType.INT8;
import static org.backplane.collective.Reduction.SUM;

import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.backplane.api.BackplaneException;
import org.backplane.api.GenerationStatus;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.Communicator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.Pause;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What CANN does differently from the other vendors, and operations that only one rank has queued. */
abstract class VendorRulesSuite {
    private static final String DRAIN = "backplane.swap.drain";

    private final CannStandIn cann;

    VendorRulesSuite(CannStandIn cann) {
        this.cann = cann;
    }

    @AfterEach
    void restore() {
        System.clearProperty(DRAIN);
        CannStandIn.Chip.ATLAS_A2.use();
        cann.container.resolver().awaitBackends();
    }

    @Test
    void oneThreadCanDriveTheRanksOfSeveralCardsOnceTheyAreConnected() throws Exception {
        List<Rank> ranks = cann.joinConnected(3);
        List<Buffer> buffers = ranks.stream().map(rank -> rank.buffer(INT32, 7)).toList();

        for (Rank rank : ranks) {
            Buffer buffer = buffers.get(rank.index);
            rank.communicator.allReduce(buffer, buffer, 1, INT32, SUM, rank.stream);
        }

        for (Rank rank : ranks) {
            try (rank;
                    HcclResources resources = cann.hccl.resources(rank.communicator)) {
                assertThat(rank.read(buffers.get(rank.index), INT32)).containsExactly(21);
                assertThat(rank.communicator.asyncError()).isEmpty();
                assertThat(resources.workspace("space", 8).created()).isTrue();
                assertThat(cann.collectives.newRootInfo(rank.stream.device()).backend())
                        .isEqualTo("hccl");
            }
        }
    }

    @Test
    void aStreamCanWaitForAnotherCardsEvent() throws Exception {
        Device first = cann.accelerator.device(0);
        try (Stream writer = first.newStream();
                Stream reader = cann.accelerator.device(1).newStream();
                Event written = first.newEvent();
                Buffer pinned = first.allocatePinned(4)) {
            Background<?> waiting;
            try (var _ = CannStandIn.stall(writer)) {
                writer.fill(pinned, (byte) 2);
                writer.record(written);
                waiting = Background.run(() -> reader.waitFor(written)).inside("AclDriver");
            }
            waiting.result();

            assertThat(AcceleratorSuite.read(reader, pinned)).containsOnly(2);
        }
    }

    @Test
    void anEventFromBeforeAReloadDoesNotBlockTheCaller() throws Exception {
        Device card = cann.accelerator.device(0);
        try (Stream writer = card.newStream();
                Event written = card.newEvent();
                Buffer pinned = card.allocatePinned(4)) {
            cann.container.resolver().reload("ascend");
            try (Stream reader = card.newStream()) {
                try (var _ = CannStandIn.stall(writer)) {
                    writer.fill(pinned, (byte) 2);
                    writer.record(written);
                    reader.waitFor(written);
                    assertThat(written.isComplete()).isFalse();
                }
                assertThat(AcceleratorSuite.read(reader, pinned)).containsOnly(2);
            }
        }
    }

    @Test
    void theFirstGenerationReducesLessAndMovesEveryType() throws Exception {
        CannStandIn.Chip.FIRST_GENERATION.use();

        Rank.each(cann.join(2), rank -> {
            try (rank) {
                Buffer buffer = rank.buffer(BFLOAT16, 5 + rank.index);
                rank.communicator.broadcast(buffer, 1, BFLOAT16, 1, rank.stream);

                assertThat(rank.read(buffer, BFLOAT16)).containsExactly(6);
                assertThat(List.of(INT16, BFLOAT16)).noneMatch(type -> rank.communicator.supports(type, SUM));
            }
        });
    }

    @Test
    void aChipThatWouldSkipOrLackAnOperationRefusesIt() throws Exception {
        CannStandIn.Chip.ATLAS_310P.use();

        Rank.each(cann.join(2), rank -> {
            try (rank) {
                Communicator comm = rank.communicator;
                TensorView value = rank.tensor(INT32, 5);
                List<ThrowingCallable> lacking = List.of(
                        () -> comm.broadcast(value, 0, rank.stream),
                        () -> comm.reduce(value, value, SUM, 0, rank.stream),
                        () -> comm.send(value, 1 - rank.index, rank.stream),
                        () -> comm.receive(value, 1 - rank.index, rank.stream),
                        () -> comm.barrier(rank.stream));
                lacking.forEach(call -> assertThatThrownBy(call)
                        .isInstanceOf(UnsupportedOperationException.class)
                        .hasMessageContainingAll("Ascend310P3", "use allReduce"));

                comm.allReduce(value, value, SUM, rank.stream);
                assertThat(rank.read(value.buffer(), INT32)).containsExactly(10);
            }
        });
    }

    @Test
    void aLargerOperationConnectsAgainAndAnAbortEndsThatWait() throws Exception {
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        TensorView large = first.tensor(INT32, new long[1 << 14]);
        HcclResources resources = cann.hccl.resources(first.communicator);
        Background<?> queuing =
                CannStandIn.stuckConnecting(() -> first.communicator.allReduce(large, large, SUM, first.stream));

        assertThat(first.communicator.abort()).isTrue();

        assertThatThrownBy(queuing::result).isInstanceOf(NativeCallException.class);
        assertThat(first.communicator.asyncError()).get().asString().contains("was aborted");
        assertThatThrownBy(resources::stagingBuffer).hasMessageContaining("was aborted");
        ranks.forEach(Rank::close);
        assertThat(CannStandIn.call("standin_communicators")).isZero();
    }

    @Test
    void anAbortEndsTheWaitForAChannelAlsoAfterAClose() throws Exception {
        List<Rank> ranks = cann.join(2);
        Communicator first = ranks.getFirst().communicator;
        HcclResources resources = cann.hccl.resources(first);
        Background<?> acquiring = CannStandIn.stuckConnecting(() -> resources.acquireChannel(CommEngine.AICPU, 1, 1));
        first.close();

        assertThat(first.abort()).isTrue();

        assertThatThrownBy(acquiring::result).isInstanceOf(NativeCallException.class);
        ranks.forEach(Rank::close);
        assertThat(CannStandIn.call("standin_communicators")).isZero();
    }

    @Test
    void anAbortSparesACommunicatorWhoseMemoryACallerHas() throws Exception {
        List<Rank> ranks = cann.join(2);
        Rank first = ranks.getFirst();
        Buffer staging = cann.hccl.resources(first.communicator).stagingBuffer();
        Background<?> queuing = CannStandIn.stuckConnecting(() -> first.communicator.barrier(first.stream));

        assertThat(first.communicator.abort()).isFalse();

        ranks.getLast().connect();
        queuing.result();
        var _ = catchThrowable(first.stream::synchronize); // The abort may have dropped the barrier.
        first.stream.fill(staging, (byte) 1);
        assertThat(first.read(staging, INT8)).containsOnly(1);
        ranks.forEach(Rank::close);
        CannStandIn.awaitCommunicators(0);
    }

    @Test
    void aRankThatLeavesIsNoAsynchronousErrorSoItsPartnerNeedsADeadline() throws Exception {
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        first.communicator.barrier(first.stream);

        ranks.getLast().communicator.abort();
        ranks.getLast().close();

        assertThat(first.communicator.asyncError()).isEmpty();
        assertThat(first.stream.isIdle()).isFalse();
        assertThat(first.communicator.abort()).isTrue();
        assertThatThrownBy(first.stream::synchronize).hasMessageContaining("queued work was dropped");
        first.close();
    }

    @Test
    void anAbortFreesAStreamThatWaitsForALostRankAndSparesItsLaterWork() throws Exception {
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        Buffer buffer = first.buffer(INT32, 1);
        first.communicator.allReduce(buffer, buffer, 1, INT32, SUM, first.stream);
        Background<?> waiting = Background.run(first.stream::synchronize).inside("DeviceStream");

        assertThat(first.communicator.abort()).isTrue();

        assertThatThrownBy(waiting::result).hasMessageContaining("queued work was dropped");
        try (var _ = CannStandIn.stall(first.stream)) {
            first.stream.fill(buffer, (byte) 0);
            assertThatThrownBy(() -> first.communicator.barrier(first.stream)).hasMessageContaining("aborted");
            assertThat(first.communicator.abort()).isTrue();
        }
        assertThat(first.read(buffer, INT32)).containsExactly(0);
        ranks.forEach(Rank::close);
    }

    @Test
    void anAbortReachesAnOperationThatIsStillBeingQueuedOnAClosedBuffer() throws Exception {
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        Buffer buffer = first.buffer(INT32, 1);
        Pause inLibrary = CannStandIn.pauseNextOperation();
        Background<?> queuing =
                Background.run(() -> first.communicator.allReduce(buffer, buffer, 1, INT32, SUM, first.stream));
        inLibrary.awaitReached();

        buffer.close();
        assertThat(first.communicator.abort()).isTrue();
        inLibrary.release();

        queuing.result();
        assertThatThrownBy(first.stream::synchronize).hasMessageContaining("queued work was dropped");
        ranks.forEach(Rank::close);
    }

    @Test
    void aStopGivesUpAnOperationWhosePartnerNeverComes() throws Exception {
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        first.communicator.barrier(first.stream);
        System.setProperty(DRAIN, "90s");

        cann.container.built("backplane-ascend-hccl").update();

        assertThat(CannStandIn.call("standin_communicators")).isZero();
        assertThatThrownBy(first.stream::synchronize)
                .isInstanceOf(BackplaneException.class)
                .hasMessageContaining("queued work was dropped");
        ranks.forEach(Rank::close);
    }

    @Test
    void whereTheChipCannotAbortAStopEndsWithTheDrain() throws Exception {
        CannStandIn.Chip.FIRST_GENERATION.use();
        List<Rank> ranks = cann.joinConnected(2);
        Rank first = ranks.getFirst();
        first.communicator.barrier(first.stream);
        assertThat(first.communicator.abort()).isFalse();
        System.setProperty(DRAIN, "100ms");

        cann.container.built("backplane-ascend-hccl").update();

        assertThat(first.stream.isIdle()).isFalse();
        assertThat(cann.container.resolver().awaitBackend("hccl").generations())
                .extracting(GenerationStatus::state)
                .doesNotContain(GenerationStatus.State.DRAINING);
        CannStandIn.call("standin_lose_link", 0);
        CannStandIn.awaitCommunicators(0);
        ranks.forEach(Rank::close);
    }
}
