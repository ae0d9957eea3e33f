package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.EnumSet;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.backplane.api.NativeCallException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.DataType;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.Test;

/** CANN 9.0.0. */
class CannWithSomeTest extends OlderRelease {
    CannWithSomeTest() {
        super(
                CannStandIn.Release.SOME,
                EnumSet.complementOf(EnumSet.of(HcclFunction.THREAD_ACQUIRE_WITH_CONFIG)),
                "/lib64/libhcomm.so (version 9.0.2)");
    }

    @Test
    void functionsThatDoNothingOnTheAtlasA2AreRefused() throws Exception {
        CannStandIn.Chip.ATLAS_A2.use();
        List<Rank> ranks = cann.join(2);
        Rank first = ranks.getFirst();
        HcclResources resources = cann.hccl.resources(first.communicator);
        HcclResources.Channel channel = channelOf(ranks);

        List<ThrowingCallable> calls = List.of(
                () -> resources.workspace("space", 8),
                () -> resources.registerMemory("memory", first.buffer(DataType.INT8, 1)),
                () -> resources.remoteMemory(channel));

        calls.forEach(call -> assertThatThrownBy(call)
                .isInstanceOf(NativeCallException.class)
                .hasMessageContainingAll("did nothing", "use a newer CANN"));
        assertThatThrownBy(() -> resources.acquireChannel(CommEngine.AICPU, 1, 1, "memory"))
                .hasMessageContaining("no memory is registered");
    }

    @Test
    void allThreadsShare64Notifies() throws Exception {
        try (Rank rank = cann.join(1).getFirst()) {
            HcclResources resources = cann.hccl.resources(rank.communicator);

            assertThatThrownBy(() -> resources.acquireThreads(CommEngine.AICPU, 32, 1))
                    .hasMessageContainingAll("2 threads with 33 notifies", "64 notifies for all threads");
            assertThat(resources.acquireThreads(CommEngine.AICPU, 31, 1)).hasSize(2);
        }
    }
}
