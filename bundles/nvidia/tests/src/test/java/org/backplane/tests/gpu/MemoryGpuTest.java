package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.testkit.contract.AcceleratorSuite.read;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Background;
import org.backplane.tests.cuda.CudaDriver;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stream-ordered allocation, and peers. The stand-in counts each use of memory that is too early, too late or too far. */
class MemoryGpuTest extends WithKernels {
    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        start(folder, Map.of());
    }

    @Test
    void neitherAllocatingNorClosingWaitsForTheStream() throws Exception {
        try (Stream stream = device.newStream();
                Buffer result = device.allocate(64)) {
            stream.allocate(64).close(); // A pool's first allocation may wait for the device.
            try (var _ = CudaDriver.stall(stream)) {
                try (Buffer scratch = stream.allocate(64)) {
                    stream.fill(scratch, (byte) 7);
                    stream.copy(scratch, result);
                }
            }

            assertThat(read(stream, result)).containsOnly(7);
        }
    }

    @Test
    void anotherStreamWaitsForTheAllocationAndTheFreeWaitsForThatStream() throws Exception {
        try (Stream home = device.newStream();
                Stream other = device.newStream();
                Buffer result = device.allocate(64)) {
            Buffer scratch;
            Background<?> closing;
            try (var _ = CudaDriver.stall(home)) {
                scratch = home.allocate(64);
                other.fill(scratch.slice(0, 64), (byte) 9);
                other.copy(scratch, result);
                closing = Background.run(scratch::close).inside("PendingWork");
            }
            closing.result();

            assertThat(read(other, result)).containsOnly(9);
        }
    }

    @Test
    void aGraphWaitsForTheAllocationAndACaptureCannotAllocate() throws Exception {
        try (Stream home = device.newStream();
                Graph graph = cuda.newGraph(device)) {
            Buffer scratch;
            Background<?> adding;
            try (var _ = CudaDriver.stall(home)) {
                scratch = home.allocate(64);
                adding = Background.run(() -> graph.addFill(scratch, (byte) 1)).inside("StreamOrderedAllocation");
            }
            adding.result();
            scratch.close();
        }
        assertThatThrownBy(() -> cuda.capture(device, recording -> recording.allocate(1)))
                .hasMessageContaining("cannot allocate");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cuEventCreate", "cuMemAllocFromPoolAsync", "cuEventRecord"})
    void aFailedAllocationLeavesNothingBehind(String symbol) {
        assumeFalse(CudaDriver.isReal(), "only the stand-in fails on request");
        try (Stream stream = device.newStream()) {
            CudaDriver.failNext(symbol, 2);

            assertThatThrownBy(() -> stream.allocate(64)).hasMessageContainingAll(symbol, "OUT_OF_MEMORY");
        }
    }

    @Test
    void copiesBetweenDevicesNeedNoPeerAccess() {
        Device last = cuda.devices().getLast();
        try (Stream stream = device.newStream();
                Buffer near = device.allocate(64);
                Buffer far = last.allocate(64);
                Buffer back = stream.allocate(64);
                PinnedBuffer pinned = device.allocatePinned(64)) {
            stream.fill(near, (byte) 5);
            cuda.copyPeer(stream, near, far);
            cuda.copyPeer(stream, far, back);
            cuda.copyPeer(stream, far, pinned);

            assertThat(read(stream, back)).containsOnly(5);
            assertThat(read(stream, pinned)).containsOnly(5);
            assertThatThrownBy(() -> cuda.copyPeer(stream, near, far.slice(0, 63)))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> cuda.copyPeer(stream, far, far)).hasMessageContaining("overlap");
        }
    }

    @Test
    void aKernelUsesAPeersMemoryOfEitherKindOnceThatIsEnabled() {
        Device peer = cuda.devices().getLast();
        assertThatThrownBy(() -> cuda.enablePeerAccess(device, device)).hasMessageContaining("copyPeer");
        assumeTrue(cuda.canAccessPeer(device, peer), "needs two devices that are peers");
        kernels.compile("saxpy", "saxpy", Program.of(SAXPY), device);
        try (Stream near = device.newStream();
                Stream far = peer.newStream();
                Buffer x = peer.allocate(8);
                Buffer y = far.allocate(8);
                Buffer own = device.allocate(8)) {
            float[] values = {1, 2};
            far.copy(MemorySegment.ofArray(values), x);
            far.copy(MemorySegment.ofArray(values), y);
            KernelLaunch launch = KernelLaunch.of(1, 2).withArguments(2f, x, y, 2);
            assertThatThrownBy(() -> kernels.launch("saxpy", near, launch)).hasMessageContaining("belongs to " + peer);

            cuda.enablePeerAccess(device, peer);
            cuda.enablePeerAccess(device, peer);
            kernels.launch("saxpy", near, launch);
            near.copy(y, MemorySegment.ofArray(values));

            assertThat(values).containsExactly(3, 6);
            assertThatThrownBy(() -> far.fill(own, (byte) 0)).hasMessageContaining("belongs to cuda:0");
        }
    }
}
