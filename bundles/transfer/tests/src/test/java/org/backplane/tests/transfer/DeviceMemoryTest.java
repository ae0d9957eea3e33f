package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.transfer.Engines.PATIENCE;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.testkit.Container;
import org.backplane.testkit.contract.Blocks;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.Batch;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Peer;
import org.backplane.transfer.Region;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory of the stand-in CUDA driver, which only Java's copies can reach. */
class DeviceMemoryTest {
    private static final int SIZE = 5 << 20;
    private static Engines engines;
    private static Device device;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        Path nixl = Needs.wheel("nixl-cu12");
        Path mooncake = Engines.mooncake(folder);
        Container container = CudaDriver.start(
                folder, Engines.settings(folder.resolve("cache"), nixl, mooncake), TransferAgents.class);
        engines = Engines.in(container, folder, nixl, mooncake);
        device = container.service(Accelerator.class).device(0);
    }

    @AfterAll
    static void stop() throws Exception {
        CudaDriver.stop(engines.container());
    }

    @Test
    void movesBetweenDevicesFilesAndPinnedMemory(@TempDir Path folder) throws Exception {
        MemorySegment data = Blocks.fill(MemorySegment.ofArray(new byte[SIZE]), 1);
        try (Buffer first = device.allocate(SIZE);
                Buffer second = device.allocate(SIZE);
                PinnedBuffer pinned = device.allocatePinned(SIZE);
                Stream stream = device.newStream();
                TransferAgent a = engines.newAgent(Engines.LOCAL, "a");
                TransferAgent b = engines.newAgent(Engines.LOCAL, "b")) {
            stream.copy(data, first);
            b.register("first", first);
            b.register("pinned", pinned);
            Region local = a.register("second", second);
            Region file = a.register("file", folder.resolve("file"), SIZE);
            Peer peer = a.load(b.descriptor());

            a.read(Blocks.whole(local, peer.region("first"))).await(PATIENCE);
            a.write(Blocks.whole(local, file)).await(PATIENCE);
            a.write(Blocks.whole(local, peer.region("pinned"))).await(PATIENCE);

            assertThat(peer.region("first").kind()).isEqualTo(MemoryKind.DEVICE);
            assertThat(peer.region("pinned").kind()).isEqualTo(MemoryKind.HOST);
            assertThat(pinned.segment().mismatch(data)).isEqualTo(-1);
            assertThat(folder.resolve("file")).hasBinaryContent(data.toArray(JAVA_BYTE));
            Batch mixed = Blocks.whole(local, peer.region("first")).add(local, 0, peer.region("pinned"), 0, 1);
            assertThatThrownBy(() -> a.write(mixed)).hasMessageContaining("one kind of memory");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Engines.NIXL, Engines.MOONCAKE})
    void anEngineThatCannotReachTheDeviceRefusesItsMemory(String backend) {
        try (Buffer buffer = device.allocate(SIZE);
                TransferAgent agent = engines.newAgent(backend, "a")) {
            Region region = agent.register("weights", buffer);

            assertThatThrownBy(agent::descriptor).hasMessageContainingAll("region 'weights'", "cuda:0");

            region.close();
            assertThat(agent.descriptor()).isNotEmpty();
        }
    }
}
