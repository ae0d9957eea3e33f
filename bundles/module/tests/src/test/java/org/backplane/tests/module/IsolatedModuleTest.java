package org.backplane.tests.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.Setting;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorLayout;
import org.backplane.testkit.Container;
import org.backplane.testkit.Load;
import org.backplane.tests.support.LogLines;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** Kernel modules in workers, on the real TVM-FFI runtime. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class IsolatedModuleTest extends InModules {
    /** Each costs the start of a JVM. The property asks for more, such as 200. */
    private static final int CRASHES = Integer.getInteger("backplane.test.crashes", 4);

    private static Path first;

    interface Kernels {
        long version();

        void addVersion(Tensor x, Tensor y);

        long length(long address);
    }

    @BeforeAll
    static void load() throws Exception {
        first = compile("plain.c", "one/libplain.so", 1);
        container = new Container(
                folder,
                Map.of("backplane.library.path", wheel().toString(), "backplane.isolate", "module:risky, module:other"),
                Modules.class,
                ConfigurationAdmin.class);
        for (String artifact :
                List.of("org.apache.felix.configadmin", "backplane-module-api", "backplane-module-tvm-ffi")) {
            container.built(artifact);
        }
        modules = container.service(Modules.class);
        modules.load("risky", first);
    }

    @AfterAll
    static void stoppingLeavesNoWorker() throws Exception {
        container.close();
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    private static void isolate(String names) throws IOException {
        container
                .service(ConfigurationAdmin.class)
                .getConfiguration(Setting.PID, "?")
                .update(FrameworkUtil.asDictionary(Map.of("backplane.isolate", names)));
    }

    /** Returns 0 for a module in this JVM. */
    private static long pidOf(String module) {
        return modules.status(module).generations().getLast().pid().orElse(0L);
    }

    @Test
    @Order(1)
    void valuesErrorsAndCallbacksCrossAsTheyDoInProcess() throws IOException {
        PackedFunction identity = arguments -> arguments[0];
        Opaque opaque = new Opaque(new Object());
        RuntimeException thrown = new IllegalStateException("from Java");

        assertThat(pidOf("risky")).isPositive();
        assertThat(mapped("libplain.so")).isEmpty();
        assertThat(modules.status("risky").functions())
                .anyMatch(function -> function.doc().isPresent());
        for (Object value : List.of(1L, 2.5, "text", true, Shape.of(1, 2), List.of(1L, Map.of("a", "b")), opaque)) {
            assertThat(call("risky", "apply", identity, value)).isEqualTo(value);
        }
        assertThatThrownBy(() -> call("risky", "raise", "wrong"))
                .isInstanceOfSatisfying(
                        KernelException.class, e -> assertThat(e.kind()).isEqualTo("ValueError"))
                .hasMessageEndingWith("ValueError: wrong");
        assertThatThrownBy(() -> call("risky", "apply", (PackedFunction) _ -> {
                    throw thrown;
                }))
                .isInstanceOf(KernelException.class)
                .cause()
                .isSameAs(thrown);
        assertThatThrownBy(() -> call("risky", "version", new BitSet()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("BitSet");
    }

    @Test
    @Order(2)
    void aLargeTensorIsSharedAndAnyOtherIsStaged() {
        Tensor shared = Tensor.allocate(DataType.FLOAT32, 1 << 16);
        PackedFunction writeDuringTheCall = _ -> {
            shared.data().fill((byte) 0).setAtIndex(JAVA_FLOAT, 0, 5);
            return null;
        };
        call("risky", "add_version", shared, shared, writeDuringTheCall);
        assertThat(shared.toFloats()).startsWith(6, 1);

        try (KernelModule module = modules.module("risky");
                Arena arena = Arena.ofConfined()) {
            Tensor all = Tensor.of(arena.allocate(16, 4), DataType.FLOAT32, 4);
            Tensor backwards = Tensor.of(all.data(), 8, new TensorLayout(DataType.FLOAT32, Shape.of(2), Shape.of(-2)));
            module.bind(Kernels.class).addVersion(Tensor.copyOf(new float[] {10, 20}), backwards);
            assertThat(all.toFloats()).containsExactly(21, 0, 11, 0);
        }
    }

    @Test
    @Order(3)
    void nativeFunctionsHereAreCallbacksAndAPinnedHandleOutlivesACrash() {
        KernelFunction array = modules.findGlobal("ffi.Array").orElseThrow();
        try (array;
                KernelModule pinned = modules.module("risky").pin();
                KernelFunction version = pinned.function("version")) {
            assertThat(call("risky", "apply", array, 1, 2)).isEqualTo(List.of(1L, 2L));

            assertThatThrownBy(() -> pinned.bind(Kernels.class).length(0))
                    .isInstanceOf(BackplaneException.class)
                    .hasMessageContainingAll("worker", "SIGSEGV");

            assertThat(version.call()).isEqualTo(1L);
        }
    }

    @Test
    @Order(4)
    @Timeout(1800)
    void crashesUnderLoadLeaveNoWrongAnswerAndNothingBehind() throws Exception {
        modules.load("other", first);
        Queue<String> failures = new ConcurrentLinkedQueue<>();
        AtomicInteger turn = new AtomicInteger();
        try (KernelModule risky = modules.module("risky");
                KernelModule other = modules.module("other");
                KernelFunction length = risky.function("length")) {
            Kernels crashing = risky.bind(Kernels.class);
            Kernels sound = other.bind(Kernels.class);
            long descriptors = descriptorsAtRest(crashing);
            try (Load load = new Load(4, () -> {
                float value = turn.incrementAndGet() % 1000;
                assertThat(addVersion(sound, value)).isEqualTo(value + 1);
                try {
                    assertThat(addVersion(crashing, value)).isEqualTo(value + 1);
                } catch (BackplaneException e) {
                    failures.add(e.getMessage());
                }
            })) {
                for (int i = 0; i < CRASHES; i++) {
                    assertThatThrownBy(() -> length.call(0)).hasMessageContainingAll("worker", "SIGSEGV");
                    assertThat(length.call("four")).isEqualTo(4L);
                    load.awaitCalls(8);
                }
            }
            modules.unload("other");

            assertThat(failures).hasSizeLessThanOrEqualTo(8 * CRASHES).allMatch(text -> text.contains("SIGSEGV"));
            assertThatThrownBy(() -> length.call(0)).hasMessageContaining("SIGSEGV");
            await(() -> descriptorsAtRest(crashing) <= descriptors);
            await(() -> ProcessHandle.current().children().count() == 1);
            await(() -> mapped("memfd:backplane").isEmpty() || collect());
        }
    }

    private static boolean collect() {
        System.gc();
        return false;
    }

    private static float addVersion(Kernels kernels, float value) {
        Tensor result = Tensor.allocate(DataType.FLOAT32, 1);
        kernels.addVersion(Tensor.copyOf(new float[] {value}), result);
        return result.toFloats()[0];
    }

    private static long descriptorsAtRest(Kernels kernels) throws IOException {
        assertThat(kernels.version()).isEqualTo(1);
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return open.count();
        }
    }

    @Test
    @Order(5)
    void aSwapFailsNoCallAndOneThatCrashesAsItLoadsChangesNothing() throws Exception {
        Path second = compile("plain.c", "two/libplain.so", 2);
        Path crashing = compile("plain.c", "bad/libplain.so", 3, "-DON_LOAD=__builtin_trap()");
        long old = pidOf("risky");
        try (KernelModule module = modules.module("risky")) {
            Kernels kernels = module.bind(Kernels.class);
            try (Load _ = new Load(1, () -> assertThat(kernels.version()).isIn(1L, 2L))) {
                assertThat(refusal(() -> modules.load("risky", crashing)).code())
                        .isEqualTo(Finding.Code.CRASHES);
                assertThat(pidOf("risky")).isEqualTo(old);

                modules.load("risky", second);
            }
            assertThat(kernels.version()).isEqualTo(2);
        }
        await(() -> ProcessHandle.of(old).isEmpty());
        Files.delete(second);
    }

    @Test
    @Order(6)
    void theSettingMovesAModuleWithTheBytesThatItWasLoadedFrom() throws Exception {
        try (KernelModule module = modules.module("risky")) {
            Kernels kernels = module.bind(Kernels.class);
            try (Load _ = new Load(1, () -> assertThat(kernels.version()).isEqualTo(2))) {
                isolate("module:other");
                await(() -> pidOf("risky") == 0);
                isolate("module:*");
                await(() -> pidOf("risky") != 0);
            }
        }
        KernelFunction nameless;
        try (KernelModule module = modules.open(first)) {
            nameless = module.function("length");
        }
        try (nameless) {
            assertThatThrownBy(() -> nameless.call(0)).hasMessageContaining("SIGSEGV");
        }
    }

    @Test
    @Order(7)
    void disablingTheRuntimeNeitherWaitsForAWorkerNorEndsIt() throws Exception {
        isolate("module:risky");
        await(() -> modules.status("risky").generations().getLast().pid().isPresent());
        long worker = pidOf("risky");

        try (LogLines log = new LogLines()) {
            container.resolver().disable("tvm-ffi");
            assertThat(log.all()).noneMatch(line -> line.contains("has outlasted"));
        }

        assertThat(pidOf("risky")).isEqualTo(worker);
        container.resolver().enable("tvm-ffi");
        await(() -> pidOf("risky") != worker);
    }

    @Test
    @Order(8)
    void theRuntimeSwapsUnderCallsOnceItIsIsolated(@TempDir Path other) throws Exception {
        String release = System.getProperty("backplane.test.other-tvm-ffi");
        Path runtime = release != null
                ? Path.of(release)
                : Files.copy(wheel().resolve("tvm_ffi/lib/libtvm_ffi.so"), other.resolve("libtvm_ffi.so"));
        long before = pidOf("risky");
        isolate("tvm-ffi");
        await(() -> pidOf("risky") != before);
        long old = pidOf("risky");
        PackedFunction identity = arguments -> arguments[0];

        try (Load _ = new Load(
                1,
                () -> assertThat(call("risky", "apply", identity, List.of(1L))).isEqualTo(List.of(1L)))) {
            assertThat(container.resolver().swap("tvm-ffi", runtime).path()).contains(runtime.toRealPath());
            await(() -> pidOf("risky") != old);
        }

        long swapped = container
                .resolver()
                .awaitBackend("tvm-ffi")
                .generations()
                .getLast()
                .pid()
                .orElseThrow();
        assertThat(runtimeOf(pidOf("risky"))).isEqualTo(runtimeOf(swapped));
        try (KernelModule module = modules.module("risky")) {
            modules.unload("risky");
            assertThatThrownBy(module::parts).isInstanceOf(BackendRetiredException.class);
        }
    }

    private static String runtimeOf(long pid) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid + "/maps")).stream()
                .filter(line -> line.endsWith("/libtvm_ffi.so"))
                .map(line -> line.substring(line.indexOf('/')))
                .findFirst()
                .orElseThrow();
    }
}
