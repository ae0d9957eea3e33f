package org.backplane.tests.nvrtc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.BackendService;
import org.backplane.device.Accelerator;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sources as people write them, on the real NVRTC with the real headers, laid out as pip installs them. */
@ParameterizedClass
@ValueSource(ints = {12, 13})
class SystemHeadersTest {
    private static final String C_HEADERS = """
            #include <assert.h>
            #include <cfloat>
            #include <cinttypes>
            #include <climits>
            #include <cmath>
            #include <cstddef>
            #include <cstdint>
            #include <cstdio>
            #include <cstdlib>
            #include <cstring>
            #include <algorithm>
            #include <initializer_list>
            #include <math.h>
            #include <new>
            #include <stdbool.h>
            #include <stdint.h>
            struct Pair { std::uint8_t tag; int64_t value; };
            static_assert(offsetof(Pair, value) == 8 && sizeof(uintptr_t) == sizeof(void*), "layout");
            static_assert(INT32_MAX == INT_MAX && UINT64_MAX == ~UINT64_C(0) && INT16_MIN == -32768, "ranges");
            static_assert(INFINITY > FLT_MAX && 1 + FLT_EPSILON > 1 && DBL_MIN > 0 && M_PI > 3.14159, "constants");
            __global__ void c(float* x, std::size_t n) {
                assert(n > 0);
                *x = std::isnan(*x) ? -INFINITY : std::max(std::sqrt(*x), std::expf(NAN));
                std::printf("%" PRIu64, uint64_t(n));
            }
            """;

    private static Path folder;
    private static Container container;
    private static Nvrtc nvrtc;
    private static KernelManager kernels;

    private final int major;

    SystemHeadersTest(int major) {
        this.major = major;
    }

    @BeforeParameterizedClassInvocation
    static void start(int major, @TempDir Path temporary) throws Exception {
        folder = temporary;
        install(major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
        container = new Container(
                folder, Map.of("backplane.library.path", folder + "/site-packages"), Accelerator.class, Nvrtc.class);
        for (String bundle : List.of("device-api", "nvidia-api", "nvidia-nvrtc", "nvidia-kernels")) {
            container.built("backplane-" + bundle);
        }
        nvrtc = container.service(Nvrtc.class);
        kernels = container.service(KernelManager.class);
    }

    @AfterParameterizedClassInvocation
    static void stop() throws Exception {
        container.close();
    }

    /** Copies a wheel's headers and compiler into place. Links would not do: a library's real path names its install. */
    private static void install(String wheel) throws IOException {
        Path from = Needs.wheel(wheel);
        try (Stream<Path> files = Files.walk(from.resolve("nvidia"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path name = from.relativize(file);
                Path to = folder.resolve("site-packages").resolve(name);
                if (name.toString().matches(".*/(include/.*|libnvrtc(-builtins)?\\.so.*)") && !Files.exists(to)) {
                    Files.createDirectories(to.getParent());
                    Files.copy(file, to);
                }
            }
        }
    }

    private static CompiledProgram compile(String source, String... options) {
        return nvrtc.compile(Program.of(source).withArchitecture("compute_90").withOptions(options));
    }

    @Test
    void theCHeadersNeedNoPackage() {
        for (String standard : List.of("-std=c++11", "-std=c++20")) {
            assertThat(compile(C_HEADERS, standard).code()).asString(UTF_8).containsIgnoringCase("FF800000");
        }
    }

    @Test
    void theConstantsOfMathNeedNoIncludeAndGiveWayToTheProgramsOwn() {
        assertThat(compile("__global__ void k(float* x) { *x = -INFINITY; }").code())
                .asString(UTF_8)
                .containsPattern("-8388608|FF800000");
        assertThat(compile("constexpr int INFINITY = 1234; __global__ void k(int* x) { *x = INFINITY; }")
                        .code())
                .asString(UTF_8)
                .contains("1234");
    }

    @Test
    void theProgramsOwnHeaderComesFirstAndAClearedCacheIsFilledAgain() throws IOException {
        Path own = Files.createDirectories(folder.resolve("own"));
        Files.writeString(own.resolve("stdint.h"), "#define OWN 4321");
        Files.delete(nvrtc.systemIncludePath(Program.of("")).getLast().resolve("float.h"));

        assertThat(compile(
                                "#include <stdint.h>\n#include <float.h>\n__global__ void k(int* x) { *x = OWN; }",
                                "-I" + own)
                        .code())
                .asString(UTF_8)
                .contains("4321");
    }

    @Test
    void everySuffixThatIsAFeatureCompiles() throws Exception {
        Set<String> features =
                container.context().getServiceReferences(BackendService.class, "(backplane.name=nvrtc)").stream()
                        .flatMap(reference -> container.context().getService(reference).features().stream())
                        .collect(Collectors.toSet());

        assertThat(features).contains("sm_90a", "sm_100a", "sm_100f").doesNotContain("sm_89a", "sm_90f");
        for (String name :
                features.stream().filter(each -> each.matches(".*[af]")).toList()) {
            assertThat(nvrtc.compile(Program.of("__global__ void k() {}").withArchitecture(name))
                            .format())
                    .isEqualTo(CompiledProgram.Format.CUBIN);
        }
    }

    @Test
    void eachMissingPackageIsNamedAndThenRealKernelsCompile() throws IOException {
        Program program = Program.of(C_HEADERS + """
                #include <cuda.h>
                #include <cuda_fp16.h>
                #include <cuda_bf16.h>
                #include <cuda_fp8.h>
                #include <mma.h>
                #include <cooperative_groups.h>
                #include <cub/block/block_reduce.cuh>
                #include <array>
                #include <limits>
                #include <tuple>
                #include <type_traits>
                #include <utility>
                static_assert(std::is_same_v<std::int64_t, cuda::std::int64_t> && sizeof(CUtensorMap) == 128);
                __global__ void sum(const __half* x, const __nv_fp8_e4m3* y, __nv_bfloat16* total) {
                    using Reduce = cub::BlockReduce<float, 128>;
                    __shared__ Reduce::TempStorage storage;
                    auto block = cooperative_groups::this_thread_block();
                    std::array<float, 2> terms{__half2float(x[block.thread_rank()]), float(y[block.thread_rank()])};
                    auto [first, second] = std::make_pair(std::move(terms[0]), terms[1]);
                    *total = std::min(Reduce(storage).Sum(first + second), std::numeric_limits<float>::max());
                    block.sync();
                }""").withArchitecture("compute_90");
        Path site = folder.resolve("site-packages");
        Program needsRuntime = Program.of("#include <cuda_fp16.h>");
        // A toolkit of this host would have the runtime's headers.
        if (nvrtc.systemIncludePath(needsRuntime).stream().allMatch(each -> each.startsWith(folder))) {
            assertThatThrownBy(() -> nvrtc.compile(needsRuntime))
                    .hasMessageContaining(
                            "pip install " + wheel("nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12") + ")");
        }
        install(wheel("nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12"));
        Map.of(
                        "crt/mma.h", wheel("nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12"),
                        "type_traits", wheel("nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12"))
                .forEach((header, wheel) -> assertThatThrownBy(() -> compile("#include <" + header + ">"))
                        .isInstanceOf(CompileException.class)
                        .hasMessageContaining("pip install " + wheel + ")"));
        install(wheel("nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12"));
        install(wheel("nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12"));

        CompiledProgram compiled = kernels.build(program).program();
        assertThat(compiled.log()).doesNotContain("redefinition");
        assertThat(compiled.code()).asString(UTF_8).contains("shfl.sync.down", "e4m3x2", "cvt.f32.f16");
        assertThat(kernels.build(program).cached()).isTrue();

        Path header = site.resolve(major == 12 ? "nvidia/cuda_cccl/include" : "nvidia/cu13/include/cccl")
                .resolve("cub/warp/warp_reduce.cuh");
        Files.writeString(header, "#error edited");
        assertThatThrownBy(() -> kernels.build(program)).hasMessageContaining("#error edited");
    }

    private String wheel(String for13, String for12) {
        return major == 12 ? for12 : for13;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#/**/include \"h.h\"",
                "/* */ # /*\n*/ include /**/ <h.h>",
                "%:include \"h.h\"",
                "??=inc??/\nlude \"h.h\"",
                "#inc\\\r\nlude \"h\\\n.h\"",
                "#\f include_next \"h.h\"",
                "#define NAME \"h.h\"\n#/**/include NAME",
                "__device__ const char* text = R\"(\" /*)\";\n#include \"h.h\"\n// */"
            })
    void noEditOfAHeaderGivesACachedResult(String include, @TempDir Path own) throws IOException {
        Program program = Program.of(include + "\n__global__ void k(int* x) { *x = VALUE; }")
                .withOptions("-I" + own, "-std=c++14");
        for (String value : List.of("1111", "2222")) {
            Files.writeString(own.resolve("h.h"), "#define VALUE " + value);

            assertThat(kernels.build(program).program().code()).asString(UTF_8).contains(value);
            assertThat(kernels.build(program).cached()).isEqualTo(!include.contains("NAME"));
        }
    }
}
