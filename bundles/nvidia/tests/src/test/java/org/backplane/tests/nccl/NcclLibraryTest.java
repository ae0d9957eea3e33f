package org.backplane.tests.nccl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.collective.Collectives;
import org.backplane.device.Accelerator;
import org.backplane.device.Device;
import org.backplane.testkit.Container;
import org.backplane.testkit.abi.AbiCheck;
import org.backplane.tests.cuda.CudaDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real NCCL from NVIDIA's wheel, as far as it goes without a GPU or the network. */
class NcclLibraryTest {
    @Test
    void theBindingMatchesTheHeader(@TempDir Path folder) throws Exception {
        AbiCheck.of("backplane-nvidia-nccl", "org.backplane.nvidia.nccl.NcclBinding")
                .headers("nccl.h")
                .includeFolders(NcclWheel.headers(folder))
                .verify();
    }

    @Test
    void aMissingOrOldNcclIsExplainedAndTheWheelThenLoads(@TempDir Path folder) throws Exception {
        Path empty = Files.createDirectory(folder.resolve("empty"));
        Container container =
                CudaDriver.start(folder, Map.of("backplane.nccl.library", empty.toString()), Collectives.class);
        for (String name : List.of("device-host", "collective-api", "collective-host", "nvidia-nccl")) {
            container.built("backplane-" + name);
        }
        Device card = container.service(Accelerator.class).device(0);

        assertThatThrownBy(() -> container.service(Collectives.class).newRootInfo(card))
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContainingAll("has no libnccl.so.2", "host-collective", "buffers-of-cuda");

        Path old = NcclWheel.standIn(folder.resolve("old"), "-DVERSION=22606");
        assertThatThrownBy(() -> container.resolver().swap("nccl", old))
                .hasMessageContaining("this NCCL is 2.26.6, and the backend needs 2.27 or newer");

        BackendStatus status = container.resolver().swap("nccl", NcclWheel.folder());
        assertThat(status.version().orElseThrow().text()).isEqualTo("2.28.9");
        assertThat(status.symbols())
                .containsKeys("ncclAllReduce", "ncclCommInitRankConfig")
                .doesNotContainValue(false);
        CudaDriver.stop(container);
    }
}
