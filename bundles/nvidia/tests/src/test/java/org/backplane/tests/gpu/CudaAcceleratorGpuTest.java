package org.backplane.tests.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.Map;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.NativeCallException;
import org.backplane.api.Requirement;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.testkit.Container;
import org.backplane.testkit.contract.AcceleratorSuite;
import org.backplane.tests.cuda.CudaDriver;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code cuda} backend as an {@link Accelerator}, beside {@code host}. */
class CudaAcceleratorGpuTest extends AcceleratorSuite {
    private Container container;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        container = CudaDriver.start(folder, Map.of());
        container.built("backplane-device-host");
    }

    @AfterAll
    void stop() throws Exception {
        CudaDriver.stop(container);
    }

    @Override
    protected Accelerator accelerator() {
        return container.service(Accelerator.class);
    }

    @Override
    protected AutoCloseable stall(Stream stream) throws Exception {
        return CudaDriver.stall(stream);
    }

    @Test
    void isChosenBeforeTheHostAndRefusesItsObjects() {
        Device host = container
                .resolver()
                .resolve(Accelerator.class, Requirement.any().backend("host"))
                .device(0);
        try (Stream stream = accelerator().device(0).newStream();
                Buffer buffer = host.allocatePinned(4)) {
            assertThatThrownBy(() -> stream.fill(buffer, (byte) 0))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessage("the buffer belongs to host:0, and cannot be used on cuda:0: make one on cuda:0");
            assertThatThrownBy(() -> container.service(Cuda.class).newGraph(host))
                    .hasMessageContaining("host:0");
        }
    }

    @Test
    void pinnedMemoryAndEventsJoinDevicesAndDeviceMemoryDoesNot() {
        assumeTrue(accelerator().devices().size() > 1, "needs two devices");
        Device first = accelerator().device(0);
        try (Stream writer = first.newStream();
                Stream reader = accelerator().device(1).newStream();
                Event written = first.newEvent();
                PinnedBuffer pinned = first.allocatePinned(4);
                Buffer memory = first.allocate(4)) {
            writer.fill(pinned, (byte) 2);
            writer.record(written);
            reader.waitFor(written);

            assertThat(read(reader, pinned)).containsOnly(2);
            assertThatThrownBy(() -> reader.fill(memory, (byte) 0)).hasMessageContainingAll("cuda:0", "cuda:1");
            assertThatThrownBy(() -> reader.record(written)).hasMessageContainingAll("cuda:0", "cuda:1");
        }
    }

    @Test
    void leavesTheThreadsContextAsItWas() {
        Device device = accelerator().device(0);
        long inside = device.call(() -> {
            long before = CudaDriver.currentContext();
            accelerator().devices().getLast().allocate(1).close();
            assertThat(CudaDriver.currentContext()).isEqualTo(before);
            return before;
        });
        assertThatThrownBy(() -> device.allocate(1L << 50))
                .hasMessageContaining("CUDA_ERROR_OUT_OF_MEMORY (out of memory)");

        assertThat(inside).isNotZero();
        assertThat(CudaDriver.currentContext()).isZero();
    }

    @Test
    void describesTheDriver() {
        Cuda cuda = container.service(Cuda.class);
        Device device = cuda.device(0);
        int warpSize = 10;

        assertThat(cuda.driverVersion().major()).isGreaterThanOrEqualTo(12);
        assertThat(device.properties().architecture()).isEqualTo("sm_" + cuda.architecture(device));
        assertThat(cuda.attribute(device, warpSize)).isEqualTo(32);
        assertThatThrownBy(() -> cuda.attribute(device, 1 << 20)).isInstanceOf(NativeCallException.class);
        assertThat(cuda.errorName(2)).contains("CUDA_ERROR_OUT_OF_MEMORY");
        assertThat(cuda.errorString(1)).contains("invalid argument");
        assertThat(cuda.errorName(123_456)).isEmpty();
    }

    @Test
    void aDeviceOutlivesAnUpdateAndItsObjectsDoNot() throws Exception {
        Device device = accelerator().device(0);
        Buffer old = device.allocate(4);
        Stream oldStream = device.newStream();
        oldStream.fill(old, (byte) 1);
        container.built("backplane-nvidia-cuda").update();

        assertThatThrownBy(old::byteSize).isInstanceOf(BackendRetiredException.class);
        try (Stream stream = device.newStream();
                Buffer buffer = accelerator().device(0).allocate(4)) {
            stream.fill(buffer, (byte) 7);
            assertThat(read(stream, buffer)).containsOnly(7);
        }
    }
}
