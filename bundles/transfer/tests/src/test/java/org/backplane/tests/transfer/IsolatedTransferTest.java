package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.device.Accelerator;
import org.backplane.runtime.ShareableMemory;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real NIXL in a worker. */
class IsolatedTransferTest {
    private static final int SIZE = 1 << 16;

    @Test
    void sharedMemoryMovesInPlaceAndAnyOtherIsRefused(@TempDir Path folder) throws Exception {
        Map<String, String> settings = Map.of(
                "backplane.isolate",
                "nixl",
                "backplane.nixl.library",
                Needs.wheel("nixl-cu12").toString());
        try (Container container = new Container(folder, settings, TransferAgents.class, Accelerator.class)) {
            for (String bundle : List.of("device-api", "transfer-api", "transfer-nixl")) {
                container.built("backplane-" + bundle);
            }
            TransferAgents agents = container.service(TransferAgents.class);
            AgentOptions loopback = AgentOptions.defaults().withNetworkInterface("lo");
            // As Tensor.allocate gets it.
            MemorySegment from = ShareableMemory.allocate(SIZE, 1);
            MemorySegment to = ShareableMemory.allocate(SIZE, 1);
            try (TransferAgent a = agents.newAgent("a", loopback);
                    TransferAgent b = agents.newAgent("b", loopback)) {
                Region mine = a.register("mine", from);
                b.register("theirs", to);
                RemoteRegion theirs = a.load(b.descriptor()).region("theirs");
                from.fill((byte) 7);

                a.write(new Batch().add(mine, 0, theirs, 0, SIZE)).future().get();

                assertThat(to.toArray(JAVA_BYTE)).containsOnly(7);
                assertThatThrownBy(() -> a.register("private", Arena.ofAuto().allocate(SIZE)))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining("backplane.isolate");
            }
        }
    }
}
