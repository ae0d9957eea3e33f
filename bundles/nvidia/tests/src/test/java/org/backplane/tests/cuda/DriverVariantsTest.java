package org.backplane.tests.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.device.Buffer;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.GraphNode;
import org.backplane.testkit.Container;
import org.backplane.testkit.abi.AbiCheck;
import org.backplane.tests.abi.CudaHeaders;
import org.backplane.tests.gpu.WithKernels;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Drivers that are refused, one as old as 12.2, and the headers of 12 and 13. */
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
            for (String flag : List.of(
                    "INIT_STATUS=34", "INIT_STATUS=100", "INIT_STATUS=802", "INIT_STATUS=803", "VERSION=11080")) {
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
        "INIT_STATUS=802, NO_DEVICE, waits for one of its daemons",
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
    void anNvrtcThatIsTooNewForTheDriverIsExplained() {
        assertThatThrownBy(() -> kernels.compile("new", "saxpy", SAXPY, "saxpy.cu"))
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContaining("a driver for CUDA 12.2 cannot load what NVRTC 13.0 makes")
                .hasMessageContaining("pip install nvidia-cuda-nvrtc-cu12");
    }

    @ParameterizedTest
    @CsvSource({"12, 12.9", "13, 13.0"})
    void theBindingsAgreeWithTheHeader(int major, String version) throws Exception {
        for (String binding :
                List.of("StartBinding", "DeviceBinding", "MemoryBinding", "ModuleBinding", "GraphBinding")) {
            AbiCheck.of("backplane-nvidia-cuda", "org.backplane.nvidia.cuda." + binding)
                    .headers("cuda.h")
                    .includeFolders(CudaHeaders.folders(major))
                    .version(version)
                    .verify();
        }
    }

    /** These structs are written field by field, so no function's signature has them. */
    @ParameterizedTest
    @ValueSource(ints = {12, 13})
    void theLaunchStructsAgreeWithTheHeader(int major) throws Exception {
        AbiCheck check = AbiCheck.of("backplane-nvidia-cuda", "org.backplane.nvidia.cuda.ModuleBinding")
                .headers("stddef.h", "cuda.h")
                .includeFolders(CudaHeaders.folders(major))
                .constant("sizeof(CUtensorMap)", (Integer) constant("TensorMaps", "MAP_BYTES"))
                .constant("offsetof(CUlaunchAttributeValue, clusterDim.z)", 2 * Integer.BYTES)
                .constant("sizeof(((CUlaunchAttributeValue *) 0)->cooperative)", Integer.BYTES);
        for (Map.Entry<String, String> struct : Map.of("CONFIG", "CUlaunchConfig", "ATTRIBUTE", "CUlaunchAttribute")
                .entrySet()) {
            StructLayout layout = (StructLayout) constant("LaunchConfig", struct.getKey());
            String type = struct.getValue();
            check.constant("sizeof(" + type + ")", layout.byteSize());
            for (MemoryLayout member : layout.memberLayouts()) {
                member.name()
                        .ifPresent(name -> check.constant(
                                        "offsetof(%s, %s)".formatted(type, name),
                                        layout.byteOffset(MemoryLayout.PathElement.groupElement(name)))
                                .constant("sizeof(((%s *) 0)->%s)".formatted(type, name), member.byteSize()));
            }
        }
        check.verify();
    }

    private Object constant(String type, String name) throws Exception {
        Field field = container
                .built("backplane-nvidia-cuda")
                .loadClass("org.backplane.nvidia.cuda." + type)
                .getDeclaredField(name);
        field.setAccessible(true);
        return field.get(null);
    }
}
