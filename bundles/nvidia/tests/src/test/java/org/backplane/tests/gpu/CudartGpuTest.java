package org.backplane.tests.gpu;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.nvidia.runtime.CudaRuntime.EventHandle;
import org.backplane.nvidia.runtime.CudaRuntime.GraphHandle;
import org.backplane.nvidia.runtime.CudaRuntime.NodeHandle;
import org.backplane.nvidia.runtime.CudaRuntime.StreamHandle;
import org.backplane.nvidia.runtime.MemoryCopy;
import org.backplane.nvidia.runtime.MemoryFill;
import org.backplane.nvidia.runtime.RuntimeDeviceProperties;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.cudart.CudartStandIn;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The CUDA runtime on the {@code cuda} backend's objects: the host's own, or stand-ins for 12 and for 13. */
class CudartGpuTest {
    private static final int BYTES = 64;

    @TempDir
    static Path folder;

    private static Container container;
    private static CudaRuntime runtime;
    private static Cuda cuda;
    private static Device device;

    @BeforeAll
    static void start() throws Exception {
        Map<String, String> settings = CudaDriver.isReal()
                ? Map.of()
                : Map.of(
                        "backplane.cudart.library",
                        CudartStandIn.compile(folder, 12).toString());
        container = CudaDriver.start(folder, settings, CudaRuntime.class);
        container.built("backplane-nvidia-cudart");
        runtime = container.service(CudaRuntime.class);
        cuda = container.service(Cuda.class);
        device = cuda.devices().getLast();
    }

    @AfterAll
    static void stop() throws Exception {
        CudaDriver.stop(container);
    }

    @Test
    void worksOnTheDriversDevicesStreamsAndGraphs() throws Exception {
        describesDevices();
        copiesAndTimes();
        editsGraphs();
        if (!CudaDriver.isReal()) {
            container.resolver().swap("cudart", CudartStandIn.compile(folder, 13));
            assertThat(runtime.version().major()).isEqualTo(13);
            describesDevices();
            copiesAndTimes();
            editsGraphs();
        }
    }

    private static void describesDevices() {
        RuntimeDeviceProperties properties = runtime.deviceProperties(device.index());

        assertThat(runtime.driverVersion()).contains(cuda.driverVersion());
        assertThat(runtime.deviceCount()).isEqualTo(cuda.devices().size());
        assertThat(device.call(runtime::currentDevice)).isEqualTo(device.index());
        assertThat(properties.name()).isEqualTo(device.properties().name());
        assertThat(properties.architecture()).isEqualTo(cuda.architecture(device));
        assertThat(properties.multiprocessors()).isEqualTo(cuda.attribute(device, 16));
        assertThat(properties.warpSize()).isEqualTo(32);
        assertThat(properties.sharedMemoryOptIn()).isBetween(48L << 10, 1L << 20);
        assertThatThrownBy(() -> runtime.deviceProperties(99)).hasMessageContaining("cudaErrorInvalidDevice");
    }

    private static void copiesAndTimes() {
        try (Stream stream = device.newStream();
                Buffer buffer = device.allocate(BYTES);
                PinnedBuffer host = device.allocatePinned(BYTES)) {
            StreamHandle raw = new StreamHandle(stream.unsafeHandle());
            Duration elapsed = device.call(() -> {
                EventHandle start = runtime.unsafeCreateEvent();
                EventHandle end = runtime.unsafeCreateEvent();
                runtime.unsafeRecordEvent(start, raw);
                runtime.unsafeFill(buffer.unsafeAddress(), (byte) -3, BYTES, raw);
                runtime.unsafeRecordEvent(end, raw);
                runtime.unsafeCopy(
                        new MemoryCopy(
                                buffer.unsafeAddress(), host.unsafeAddress(), BYTES, MemoryCopy.Kind.DEVICE_TO_HOST),
                        raw);
                runtime.unsafeSynchronizeEvent(end);
                Duration between = runtime.unsafeElapsedTime(start, end);
                runtime.synchronizeDevice();
                List.of(start, end).forEach(runtime::unsafeDestroyEvent);
                return between;
            });

            assertThat(host.segment().toArray(JAVA_BYTE)).containsOnly(-3);
            assertThat(elapsed).isBetween(Duration.ZERO, Duration.ofMinutes(2));
        }
    }

    private static void editsGraphs() {
        try (Stream stream = device.newStream();
                Buffer first = device.allocate(BYTES);
                Buffer second = device.allocate(BYTES);
                Graph graph = cuda.newGraph(device);
                Arena arena = Arena.ofConfined()) {
            long from = first.unsafeAddress();
            long to = second.unsafeAddress();
            MemorySegment made = arena.allocate(JAVA_LONG);
            assertThat(device.call(() -> CudaDriver.call("cuGraphCreate", made.address(), 0)))
                    .isZero();
            GraphHandle inner = new GraphHandle(made.get(JAVA_LONG, 0));

            graph.unsafeEdit(List.of(first, second), address -> {
                GraphHandle outer = new GraphHandle(address);
                runtime.unsafeAddFillNode(inner, List.of(), MemoryFill.ofBytes(from, (byte) 1, BYTES));
                NodeHandle child = runtime.unsafeAddChildNode(outer, List.of(), inner);
                runtime.unsafeDestroyGraph(inner);
                NodeHandle copy = runtime.unsafeAddCopyNode(
                        outer, List.of(child), new MemoryCopy(from, to, 1, MemoryCopy.Kind.DEVICE_TO_DEVICE));

                assertThat(runtime.unsafeRootNodes(outer)).containsExactly(child);
                assertThat(runtime.unsafeDependentNodes(child)).containsExactly(copy);
                assertThat(runtime.unsafeDependentNodes(copy)).isEmpty();

                NodeHandle fill =
                        runtime.unsafeRootNodes(runtime.unsafeChildGraph(child)).getFirst();
                runtime.unsafeUpdateFillNode(fill, MemoryFill.ofBytes(from, (byte) -7, BYTES));
                runtime.unsafeUpdateCopyNode(copy, new MemoryCopy(from, to, BYTES, MemoryCopy.Kind.DEFAULT));
            });
            byte[] result = new byte[BYTES];
            try (ExecutableGraph executable = graph.instantiate()) {
                executable.launch(stream);
                stream.copy(second, MemorySegment.ofArray(result));
            }

            assertThat(result).containsOnly(-7);
        }
    }
}
