package org.backplane.tests.cudart;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real CUDA runtimes 12 and 13 from NVIDIA's wheels, in what they do without a device. */
class CudartTest {
    private static final String TWELVE = "nvidia-cuda-runtime-cu12";
    private static final String THIRTEEN = "nvidia-cuda-runtime";

    @TempDir
    Path folder;

    private Container container;

    private CudaRuntime start(String setting, Object value) throws Exception {
        container = new Container(folder, Map.of(setting, value.toString()), CudaRuntime.class, Cuda.class);
        container.built("backplane-device-api");
        container.built("backplane-nvidia-api");
        container.built("backplane-nvidia-cudart");
        return container.service(CudaRuntime.class);
    }

    @AfterEach
    void stop() throws Exception {
        if (container != null) {
            container.close();
        }
    }

    @Test
    void givesVersionsAndErrorsWithoutADriverAndSwapsFromTwelveToThirteen() throws Exception {
        CudaRuntime runtime = start("backplane.cudart.library", Needs.wheel(TWELVE));
        assertWorks(runtime, "12.9");
        assertThat(container.resolver().awaitBackend("cudart").symbols())
                .containsEntry("cudaGetDeviceProperties_v2", true);

        container.resolver().swap("cudart", Needs.wheel(THIRTEEN));

        assertWorks(runtime, "13.0");
        assertThat(container.resolver().awaitBackend("cudart").symbols())
                .containsEntry("cudaGetDeviceProperties", true);
    }

    private static void assertWorks(CudaRuntime runtime, String version) {
        assertThat(runtime.version().text()).isEqualTo(version);
        assertThat(runtime.errorName(2)).isEqualTo("cudaErrorMemoryAllocation");
        assertThat(runtime.errorString(2)).isEqualTo("out of memory");
        assertThat(runtime.errorString(-5)).contains("unrecognized");
        if (runtime.driverVersion().isPresent()) {
            return; // This host has a driver, so the calls below would not fail.
        }
        List<Runnable> calls = List.of(
                runtime::deviceCount,
                runtime::currentDevice,
                runtime::synchronizeDevice,
                runtime::unsafeCreateEvent,
                () -> runtime.deviceProperties(0));
        for (Runnable call : calls) {
            assertThatThrownBy(call::run)
                    .isInstanceOfSatisfying(
                            NativeCallException.class,
                            e -> assertThat(e.status()).isEqualTo(35))
                    .hasMessageContainingAll("cudaErrorInsufficientDriver", "driver version is insufficient");
        }
    }

    @Test
    void followsTheMajorVersionOfAnNvrtcThatComesFirst() throws Exception {
        String path = Stream.of(Needs.wheel("nvidia-cuda-nvrtc-cu12"), Needs.wheel(THIRTEEN), Needs.wheel(TWELVE))
                .map(Path::toString)
                .collect(joining(":"));

        assertThat(start("backplane.library.path", path).version().text()).isEqualTo("12.9");
    }

    @Test
    void refusesAnOlderRuntime() throws Exception {
        CudaRuntime runtime = start("backplane.cudart.library", CudartStandIn.compile(folder, 12, "-DVERSION=11080"));

        assertThatThrownBy(runtime::version)
                .isInstanceOfSatisfying(
                        BackendUnavailableException.class,
                        e -> assertThat(e.findings())
                                .extracting(Finding::code)
                                .containsExactly(Finding.Code.VERSION_MISMATCH))
                .hasMessageContaining("is 11.8, and the backend needs 12 or 13");
    }
}
