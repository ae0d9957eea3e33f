package org.backplane.tests.nvrtc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.api.BackendResolver;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;
import org.backplane.testkit.Load;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** NVRTC 12 and 13, the real libraries from NVIDIA's wheels. */
public class NvrtcTest {
    public static final String TWELVE = "nvidia-cuda-nvrtc-cu12";
    public static final String THIRTEEN = "nvidia-cuda-nvrtc";
    private static final Program SCALE = Program.of("""
                    #include "factor.h"
                    template <class T> __global__ void scale(T* x) { x[threadIdx.x] *= FACTOR + OFFSET; }
                    """)
            .withHeader("factor.h", "#define FACTOR 1000")
            .withOptions("-DOFFSET=234")
            .withNameExpressions("scale<int>", "scale<float>");

    @TempDir
    Path folder;

    private Container container;

    private Nvrtc start(Path library) throws Exception {
        container = new Container(folder, Map.of("backplane.nvrtc.library", library.toString()), Nvrtc.class);
        container.built("backplane-device-api");
        container.built("backplane-nvidia-api");
        container.built("backplane-nvidia-nvrtc");
        return container.service(Nvrtc.class);
    }

    @AfterEach
    void stopAndFindNothingMapped() throws Exception {
        if (container != null) {
            container.close();
            assertThat(mapped("libnvrtc")).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({TWELVE + ", 12.9, 50", THIRTEEN + ", 13.0, 75"})
    void compilesToPtxAndCubin(String wheel, String version, int oldest) throws Exception {
        Nvrtc nvrtc = start(Needs.wheel(wheel));
        CompiledProgram ptx = nvrtc.compile(SCALE.withArchitecture("compute_90"));
        CompiledProgram cubin = nvrtc.compile(SCALE.withArchitecture("SM_90"));

        assertThat(nvrtc.version().text()).isEqualTo(version);
        assertThat(nvrtc.architectures()).startsWith(oldest).contains(90).isSorted();
        assertThat(ptx.format()).isEqualTo(CompiledProgram.Format.PTX);
        assertThat(new String(ptx.code(), UTF_8))
                .contains(".target sm_90", "1234", ".entry " + ptx.loweredName("scale<int>"))
                .doesNotContain("\0");
        assertThat(ptx.log()).isEmpty();
        assertThat(cubin.format()).isEqualTo(CompiledProgram.Format.CUBIN);
        assertThat(cubin.code()).startsWith(0x7f, 'E', 'L', 'F');
        assertThat(cubin.code()[18]).as("EM_CUDA").isEqualTo((byte) 190);
        assertThat(cubin.loweredName("scale<float>")).isEqualTo("_Z5scaleIfEvPT_");
        assertThat(nvrtc.compile(SCALE).format()).isEqualTo(CompiledProgram.Format.PTX);
    }

    @Test
    void errorsCarryTheCompilersLog() throws Exception {
        Nvrtc nvrtc = start(Needs.wheel(THIRTEEN));

        assertThatThrownBy(() -> nvrtc.compile(
                        Program.of("\n__global__ void k() { oops; }").withFileName("mine.cu")))
                .isInstanceOfSatisfying(
                        CompileException.class,
                        e -> assertThat(e.log()).contains("mine.cu(2)", "\"oops\" is undefined"))
                .hasMessageContainingAll("NVRTC_ERROR_COMPILATION", "oops");
        assertThatThrownBy(() -> nvrtc.compile(SCALE.withNameExpressions("missing")))
                .hasMessageContaining("\"missing\" is undefined");
        assertThatThrownBy(() -> nvrtc.compile(SCALE.withArchitecture("sm_70")))
                .hasMessageContaining("13.0 compiles for [75,");
        assertThatThrownBy(() -> nvrtc.compile(SCALE.withOptions("--no-such-option")))
                .hasMessageContaining("--no-such-option");
        assertThatThrownBy(() -> nvrtc.compile(SCALE.withOptions("-dlto")))
                .hasMessageContaining("neither PTX nor a cubin");
        assertThatThrownBy(() -> nvrtc.compile(Program.of("a\0b"))).hasMessageContaining("NUL");
        assertThatThrownBy(() -> SCALE.withArchitecture("90")).hasMessageContaining("write sm_90");
        assertThat(nvrtc.compile(Program.of("__global__ void k() { int unused; }"))
                        .log())
                .contains("warning");
    }

    @Test
    void sourceThatWouldOverflowAJavaStackCompilesFromAVirtualThread() throws Exception {
        Nvrtc nvrtc = start(Needs.wheel(THIRTEEN));
        Program deep = Program.of("__global__ void k(float* x) { x[0] = x[1]" + " + x[2]".repeat(5000) + "; }");

        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            assertThat(virtual.submit(() -> nvrtc.compile(deep)).get().code()).isNotEmpty();
        }
        IntFunction<Program> nested =
                depth -> Program.of("__device__ int x = " + "(".repeat(depth) + "1" + ")".repeat(depth) + ";");
        assertThat(nvrtc.compile(nested.apply(50_000)).code()).isNotEmpty();
        assertThatThrownBy(() -> nvrtc.compile(nested.apply(50_001))).hasMessageContaining("more than 50000 deep");
    }

    @Test
    void aLibraryWithoutItsBuiltinsIsExplained() throws Exception {
        Path alone = Files.copy(
                Needs.wheel(THIRTEEN).resolve("nvidia/cu13/lib/libnvrtc.so.13"), folder.resolve("libnvrtc.so.13"));

        assertFinding(findingsOf(start(alone)::version), Finding.Code.MISSING_DEPENDENCY, "libnvrtc-builtins.so.13.0");
    }

    @Test
    void swapsFromTwelveToThirteenWhileThreadsCompile() throws Exception {
        Path thirteen = Needs.wheel(THIRTEEN);
        Nvrtc nvrtc = start(Needs.wheel(TWELVE));
        BackendResolver resolver = container.resolver();
        CountDownLatch unloaded = new CountDownLatch(1);
        BackendListener listener = event -> {
            if (event instanceof BackendEvent.GenerationChanged changed
                    && changed.generation().state() == GenerationStatus.State.UNLOADED) {
                unloaded.countDown();
            }
        };
        container.context().registerService(BackendListener.class, listener, null);
        Supplier<String> ptx = () -> new String(nvrtc.compile(SCALE).code(), UTF_8);

        try (Load load = new Load(2, () -> assertThat(ptx.get()).contains("1234"))) {
            load.awaitCalls(8);
            assertThatThrownBy(() -> resolver.swap("nvrtc", folder.resolve("nowhere")))
                    .hasMessageContaining("nvrtc keeps its library");
            assertThat(ptx.get()).contains("release 12.9");

            resolver.swap("nvrtc", thirteen);

            assertThat(ptx.get()).contains("release 13.0");
            unloaded.await();
            assertThat(mapped("libnvrtc")).hasSize(2).allMatch(file -> file.startsWith(thirteen.toString()));
            load.awaitCalls(8);
        }
    }
}
