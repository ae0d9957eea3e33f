package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.ascend.CommEngine.AICPU;
import static org.backplane.ascend.CommEngine.CPU;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.ascend.CommEngine;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.Buffer;
import org.backplane.testkit.Background;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The same bundles on a release that lacks optional functions. Each has a class, since it needs a JVM of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OlderRelease {
    private final CannStandIn.Release release;
    private final Set<HcclFunction> present;
    private final String library;
    CannStandIn cann;
    private List<Rank> ranks;
    private HcclResources resources;

    /** Takes the functions that the release has, and how an error names its library and version. */
    OlderRelease(CannStandIn.Release release, Set<HcclFunction> present, String library) {
        this.release = release;
        this.present = Set.copyOf(present);
        this.library = library;
    }

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        cann = new CannStandIn(folder, release);
        // On the Atlas A2, CANN 9.0 has functions that do nothing.
        CannStandIn.Chip.ASCEND_950.use();
        ranks = cann.joinWith("standin_use_host_nic", 4);
        resources = cann.hccl.resources(ranks.getFirst().communicator);
    }

    /** The ranks are left open, so that the framework's stop must close them. */
    @AfterAll
    void stop() throws Exception {
        cann.close();
    }

    @BeforeEach
    void useTheChipOfTheRanks() {
        CannStandIn.Chip.ASCEND_950.use();
    }

    @Test
    void theVersionIsCannsAndTheCardHasCores() {
        assertThat(cann.container
                        .resolver()
                        .awaitBackend("ascend")
                        .version()
                        .orElseThrow()
                        .major())
                .isIn(8, 9);
        assertThat(cann.accelerator.device(0).properties().processors()).isEqualTo(20);
    }

    @Test
    void theCollectivesWork() throws Exception {
        Rank.each(ranks, rank -> {
            Buffer buffer = rank.buffer(DataType.FLOAT16, rank.index, 1);
            rank.communicator.allReduce(buffer, buffer, 2, DataType.FLOAT16, Reduction.SUM, rank.stream);
            assertThat(rank.read(buffer, DataType.FLOAT16)).containsExactly(6, 4);
        });
    }

    @ParameterizedTest
    @EnumSource
    void eachFunctionHasItsOwnFlagAndStub(HcclFunction function) {
        boolean expected = present.contains(function);

        assertThat(CannStandIn.find(function.symbol()).isPresent())
                .as("libhccl.so answers, if only with a weak stub")
                .isEqualTo(release != CannStandIn.Release.WITHOUT_HCOMM);
        assertThat(cann.hccl.supports(function)).isEqualTo(expected);
        assertThat(cann.container.resolver().awaitBackend("hccl").symbols()).containsEntry(function.symbol(), expected);
        if (expected || hasFallback(function)) {
            use(function);
        } else {
            assertThatThrownBy(() -> use(function))
                    .isInstanceOf(UnsupportedFunctionException.class)
                    .hasMessageStartingWith(function.symbol() + " is unavailable")
                    .hasMessageContaining(library);
        }
    }

    private boolean hasFallback(HcclFunction function) {
        return function == HcclFunction.THREAD_ACQUIRE_WITH_CONFIG && release != CannStandIn.Release.WITHOUT_HCOMM;
    }

    /** Connects the first two ranks, and returns the first one's channel. */
    final HcclResources.Channel channelOf(List<Rank> job) {
        Background.run(() -> cann.hccl.resources(job.get(1).communicator).acquireChannel(AICPU, 0, 1));
        return cann.hccl.resources(job.getFirst().communicator).acquireChannel(AICPU, 1, 1);
    }

    private void use(HcclFunction function) {
        switch (function) {
            case GET_REMOTE_IPC_HCCL_BUF -> {
                if (present.contains(function)) {
                    assertThatThrownBy(() -> resources.remoteStagingBuffer(1)).hasMessageContaining("lacks it");
                } else {
                    resources.remoteStagingBuffer(1);
                }
            }
            case TASK_REGISTER -> resources.registerTask("job", _ -> {});
            case TASK_UNREGISTER -> {
                if (present.contains(HcclFunction.TASK_REGISTER)) {
                    resources.registerTask("other", _ -> {});
                }
                resources.unregisterTask("other");
            }
            case DEV_MEM_ACQUIRE ->
                assertThat(resources.workspace("space", 8).created()).isTrue();
            case THREAD_EXPORT_TO_COMM_ENGINE ->
                resources.exportThreads(
                        present.contains(function) ? resources.acquireThreads(CPU, 1) : List.of(), AICPU);
            case CHANNEL_GET_REMOTE_MEMS ->
                assertThat(resources.remoteMemory(
                                present.contains(function) ? channelOf(ranks) : new HcclResources.Channel(CPU, 1, 0)))
                        .hasSize(1);
            case COMM_MEM_REG ->
                resources.registerMemory("memory", ranks.getFirst().buffer(DataType.INT8, 1));
            case ENGINE_CTX_DESTROY -> {
                if (present.contains(function)) {
                    resources.createContext("state", CPU, 8);
                }
                resources.destroyContext("state", CPU);
            }
            case THREAD_ACQUIRE_WITH_CONFIG ->
                assertThat(resources.acquireThreads(AICPU, 2, 7))
                        .as("the fallback gives all threads the largest count and one more")
                        .containsExactly(
                                new HcclResources.CommThread(CommEngine.AICPU_TS, 8, 0x3_0008_00),
                                new HcclResources.CommThread(CommEngine.AICPU_TS, 8, 0x3_0008_01));
        }
    }
}
