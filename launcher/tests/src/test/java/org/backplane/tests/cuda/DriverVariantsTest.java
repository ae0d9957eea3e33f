package org.backplane.tests.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Dim3;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.GraphNode;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;
import org.backplane.tests.abi.AbiCheck;
import org.backplane.tests.abi.CudaHeaders;
import org.backplane.tests.gpu.WithKernels;
import org.backplane.tests.support.CudaDriver;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the stand-in can show: refused drivers, a driver as old as 12.2, two architectures, and injected errors. */
class DriverVariantsTest extends WithKernels {
    private Path folder;
    private final Map<String, List<Finding>> refused = new HashMap<>();

    @BeforeAll
    void start(@TempDir Path temporary) throws Exception {
        folder = temporary;
        // First, while the process has no driver.
        try (Container bare =
                CudaDriver.framework(folder.resolve("bare"), Map.of("backplane.cuda.library", folder + "/none"))) {
            bare.resolver().awaitBackend("cuda");
            for (String flag : List.of("INIT_STATUS=34", "INIT_STATUS=100", "INIT_STATUS=803", "VERSION=11080")) {
                Path driver = CudaDriver.compile(folder.resolve(flag), "-D" + flag);
                refused.put(
                        flag,
                        catchThrowableOfType(
                                        BackendUnavailableException.class,
                                        () -> bare.resolver().swap("cuda", driver))
                                .findings());
            }
        }
        Path old = CudaDriver.compile(folder.resolve("12.2"), "-DVERSION=12020");
        start(folder, Map.of("backplane.cuda.library", old.toString()));
    }

    @ParameterizedTest
    @CsvSource({
        "INIT_STATUS=34, STUB_LIBRARY, link-time stub",
        "INIT_STATUS=100, NO_DEVICE, finds no device",
        "INIT_STATUS=803, VERSION_MISMATCH, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        "VERSION=11080, VERSION_MISMATCH, CUDA 11.8"
    })
    void anUnusableDriverIsExplained(String flag, Finding.Code code, String text) {
        assertThat(refused.get(flag)).singleElement().satisfies(finding -> {
            assertThat(finding.code()).isEqualTo(code);
            assertThat(finding.message()).contains(text);
        });
    }

    @Test
    void anotherDriverNeedsARestart() {
        assertThatThrownBy(() -> container.resolver().swap("cuda", folder.resolve("VERSION=11080")))
                .hasMessageContaining("once per process");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "compute"})
    void anOldDriversArgumentsAreCheckedAgainstTheCode(String kind) {
        String large = "struct Large { char c[5000]; };\nextern \"C\" __global__ void large(int i, Large l) {}";
        assertThat(container.resolver().awaitBackend("cuda").symbols()).containsEntry("cuFuncGetParamInfo", false);
        try (CudaModule module = cuda.load(device, code(MIXED + large, kind))) {
            assertThat(module.parameterSizes("mixed")).containsExactly(8, 1, 1, 2, 4, 8, 4, 8, 12);
            assertThat(module.parameterSizes("nothing")).isEmpty();
            assertThat(module.parameterSizes("large")).containsExactly(4, 5000);
        }
    }

    @Test
    void anOldDriverListsDependents() {
        try (Graph graph = cuda.newGraph(device);
                Buffer buffer = device.allocate(1)) {
            GraphNode first = graph.addFill(buffer, (byte) 1);
            GraphNode second = graph.addFill(buffer, (byte) 2, first);

            assertThat(graph.dependents(first)).containsExactly(second);
        }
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
                    assertThat(e).hasMessageContaining("CUDA_ERROR_ILLEGAL_ADDRESS");
                });
        assertThat(CudaDriver.currentContext()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"12, 12.9", "13, 13.0"})
    void theBindingsAgreeWithTheHeader(int major, String version) throws Exception {
        for (String binding : List.of("StartBinding", "DeviceBinding", "ModuleBinding", "GraphBinding")) {
            AbiCheck.of("backplane-nvidia-cuda", "org.backplane.nvidia.cuda." + binding)
                    .headers("cuda.h")
                    .includeFolders(CudaHeaders.folders(major))
                    .version(version)
                    .verify();
        }
    }
}
