package org.backplane.tests.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.Program;
import org.backplane.tests.gpu.WithKernels;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the stand-in driver can show: two architectures, recorded launches and injected errors. */
class StandInTest extends WithKernels {
    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        start(folder, Map.of());
    }

    @Test
    void theStreamDecidesTheDeviceAndEachLoadsOnce() {
        Program program = Program.of(MIXED);
        KernelLaunch launch =
                KernelLaunch.of(new Dim3(2, 3, 4), new Dim3(5, 6, 7)).withSharedMemory(8);
        int loads = CudaDriver.call("standin_module_loads");
        try (Stream known = device.newStream();
                Stream newer = cuda.device(1).newStream()) {
            kernels.compile("both", "nothing", program, device);
            assertThat(kernels.isCompiled("both", cuda.device(1))).isFalse();
            assertThatThrownBy(() -> kernels.launch("both", newer, launch))
                    .hasMessageContaining("not compiled for cuda:1");
            kernels.setCacheConfig("both", CacheConfig.PREFER_SHARED);
            kernels.compile("both", "nothing", program);
            assertThat(CudaDriver.call("standin_module_loads")).isEqualTo(loads);

            for (int i = 0; i < 2; i++) {
                kernels.launch("both", known, launch);
                assertThat(CudaDriver.lastLaunch()).isEqualTo("cubin nothing on 0 <<<2,3,4; 5,6,7; 8>>> cache 1:");
                kernels.launch("both", newer, launch);
                assertThat(CudaDriver.lastLaunch()).isEqualTo("ptx nothing on 1 <<<2,3,4; 5,6,7; 8>>> cache 1:");
            }
            assertThat(CudaDriver.call("standin_module_loads")).isEqualTo(loads + 2);
            try (CudaModule module = cuda.load(device, code(MIXED, "sm"))) {
                assertThatThrownBy(() -> module.launch("nothing", newer, launch))
                        .hasMessageContaining("belongs to cuda:1");
            }
        }
    }

    @Test
    void kernelsOutliveASwapOfNvrtc() throws Exception {
        kernels.compile("swapped", "saxpy", Program.of(SAXPY), device);
        try (Vectors vectors = new Vectors(device)) {
            container.resolver().swap("nvrtc", Needs.wheel("nvidia-cuda-nvrtc-cu12"));

            assertThat(kernels.compile("swapped", "saxpy", Program.of(SAXPY), device))
                    .as("NVRTC ran")
                    .isFalse();
            assertThat(kernels.compile("by 12", "saxpy", Program.of(SAXPY), device))
                    .as("NVRTC ran")
                    .isTrue();
            container.resolver().disable("nvrtc");
            assertThat(kernels.isEnabled()).isFalse();
            kernels.launch("swapped", vectors.stream, vectors.launch());
            vectors.assertLaunched(1);
        } finally {
            container.resolver().enable("nvrtc");
            container.resolver().swap("nvrtc", Needs.wheel("nvidia-cuda-nvrtc"));
        }
    }

    /** That nothing is left behind is checked as the framework stops. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "cuStreamCreate",
                "cuMemAlloc_v2",
                "cuMemsetD8Async",
                "cuStreamSynchronize",
                "cuStreamBeginCapture_v2",
                "cuGraphClone",
                "cuGraphAddChildGraphNode",
                "cuGraphInstantiateWithFlags",
                "cuGraphLaunch"
            })
    void anyCallMayFail(String symbol) {
        CudaDriver.failNext(symbol, 700);

        assertThatThrownBy(() -> {
                    try (Stream stream = device.newStream();
                            Buffer buffer = device.allocate(4);
                            Graph captured = cuda.capture(device, work -> work.fill(buffer, (byte) 1));
                            Graph graph = cuda.newGraph(device)) {
                        graph.addChild(captured);
                        try (ExecutableGraph executable = graph.instantiate()) {
                            executable.launch(stream);
                        }
                    }
                })
                .isInstanceOfSatisfying(NativeCallException.class, e -> {
                    assertThat(symbol).startsWith(e.function());
                    assertThat(e.status()).isEqualTo(700);
                    assertThat(e).hasMessageContainingAll("CUDA_ERROR_ILLEGAL_ADDRESS", "until the JVM restarts");
                });
        assertThat(CudaDriver.currentContext()).isZero();
    }
}
