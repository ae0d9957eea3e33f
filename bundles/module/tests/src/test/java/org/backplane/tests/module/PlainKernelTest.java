package org.backplane.tests.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntUnaryOperator;
import org.backplane.api.Finding;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleLoader;
import org.backplane.module.ModulePart;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorLayout;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.osgi.framework.FrameworkUtil;

/** Kernels in plain C, in a process that has no TVM-FFI runtime. */
@Tag("optimised")
class PlainKernelTest extends InModules {
    private static Path first;

    interface Kernels {
        void addVersion(Tensor x, Tensor y);

        int length(String text);
    }

    @BeforeAll
    static void load() throws Exception {
        first = compile("plain.c", "v1/libplain.so", 1);
        start(Map.of("backplane.tvm-ffi.library", folder.resolve("none").toString(), "backplane.modules.threads", "3"));
        modules.load("plain", first);
    }

    @Test
    void kernelsRunAndDescribeThemselves() throws Exception {
        try (KernelModule module = modules.module("plain");
                KernelFunction scale = module.function("scale")) {
            assertThat(module.kind()).isEqualTo("library");
            assertThat(module.propertyMask()).isEqualTo(3);
            assertThat(module.functions()).contains("scale", "version").doesNotContain("data", "_metadata_scale");
            assertThat(scale.info().signature().orElseThrow()).hasToString("(float) -> float");
            assertThat(scale.info().doc()).contains("Multiplies by the version.");
            assertThat(scale.call(1.5)).isEqualTo(1.5);
            assertThat(scale.as(DoubleUnaryOperator.class).applyAsDouble(2.5)).isEqualTo(2.5);
            assertThat(module.bind(Kernels.class).length("grüße")).isEqualTo(7);
            assertThatThrownBy(() -> scale.as(IntUnaryOperator.class)).hasMessageContaining("it returns int");
            assertThatThrownBy(() -> module.function("scael")).hasMessageContaining("did you mean scale");
            assertThat(module.find("data", true)).isEmpty();
            for (String name : List.of("_metadata_scale", "_doc_scale", "_library_bin", "_library_ctx")) {
                assertThatThrownBy(() -> module.find(name, true)).hasMessageContaining("reserved");
            }
        }
        assertThat(mapped("libtvm_ffi.so")).isEmpty();
    }

    @Test
    void whatNeedsTheRuntimeSaysSo() throws Exception {
        Path linked = compile("linked.c", "liblinked.so", 1);

        assertThat(refusal(() -> modules.load("linked", linked)).toString())
                .contains("libtvm_ffi.so", "pip install apache-tvm-ffi");
        assertThat(refusal(() -> call("plain", "length", List.of(1))).message()).contains("a list or a map needs");
        assertThat(refusal(() -> modules.load("x", folder.resolve("absent.so"))).code())
                .isEqualTo(Finding.Code.NOT_FOUND);
        Path text = Files.writeString(folder.resolve("text.so"), "no library");
        assertThat(refusal(() -> modules.open(text)).code()).isEqualTo(Finding.Code.NOT_A_LIBRARY);
    }

    @Test
    void errorsAndCallbacksCrossWithoutTheRuntime() {
        RuntimeException cause = new IllegalArgumentException("too small");
        PackedFunction failing = _ -> {
            throw cause;
        };
        PackedFunction[] endless = new PackedFunction[1];
        endless[0] = _ -> call("plain", "apply", endless[0]);

        assertThat(call("plain", "apply", (PackedFunction) given -> given[0] + " and more", "text"))
                .isEqualTo("text and more");
        assertThatThrownBy(() -> call("plain", "raise", "no good"))
                .isInstanceOf(KernelException.class)
                .hasMessageEndingWith("ValueError: no good");
        assertThatThrownBy(() -> call("plain", "apply", failing))
                .hasMessageEndingWith("ValueError: too small")
                .hasCauseReference(cause);
        assertThatThrownBy(endless[0]::call).hasMessageContaining("RecursionError");
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker")
    void tensorsAreCheckedAndTheirMemoryStaysOpen() throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment data = arena.allocateFrom(JAVA_FLOAT, 10, 20, 30, 40, 50);
        TensorLayout backwards = new TensorLayout(DataType.FLOAT32, Shape.of(3), Shape.of(-2));
        Tensor x = Tensor.of(data, 16, backwards);
        Tensor y = Tensor.allocate(DataType.FLOAT32, 3);
        PackedFunction closing = _ -> {
            assertThatThrownBy(arena::close).isInstanceOf(IllegalStateException.class);
            return null;
        };

        call("plain", "add_version", x, y, closing);

        assertThat(y.toFloats()).containsExactly(51, 31, 11);
        assertThatThrownBy(() -> Tensor.of(data, 12, backwards)).hasMessageContaining("the segment has 20");
        assertThatThrownBy(() -> Tensor.of(data, DataType.FLOAT32, 2, 3)).hasMessageContaining("needs 24 bytes");
        assertThatThrownBy(() -> Tensor.of(data, DataType.FLOAT32, 1L << 62, 4)).hasMessageContaining("larger than");
        assertThatThrownBy(() -> Tensor.of(data.asReadOnly(), DataType.FLOAT32, 1))
                .hasMessageContaining("read-only");
        assertThatThrownBy(() -> Tensor.of(MemorySegment.ofArray(new float[1]), DataType.FLOAT32, 1))
                .hasMessageContaining("heap");
        arena.close();
        try (KernelModule module = modules.module("plain")) {
            assertThatThrownBy(() -> module.bind(Kernels.class).addVersion(x, y))
                    .isInstanceOf(IllegalStateException.class);
        }
        assertThatThrownBy(() -> call("plain", "add_version", x, y)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aTypedCallAllocatesNothing() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Tensor x = Tensor.allocate(DataType.FLOAT32, 1);
        try (KernelModule module = modules.module("plain")) {
            Kernels kernels = module.bind(Kernels.class);
            // It takes the JIT compiler, however long that needs.
            long allocated;
            do {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 10_000; i++) {
                    kernels.addVersion(x, x);
                }
                allocated = threads.getCurrentThreadAllocatedBytes() - before;
            } while (allocated > 0 && !Thread.currentThread().isInterrupted());
            assertThat(allocated).isZero();
        }
    }

    @Test
    void tvmsSlotsAndRegisteredOnesAreFilled() {
        assertThat(call("plain", "threads", 0, -1)).isEqualTo(3L);
        assertThat(call("plain", "threads", 9, -1)).isEqualTo(9L);
        assertThatThrownBy(() -> call("plain", "threads", 4, 2)).hasMessageEndingWith("IndexError: this task fails");
        assertThat(List.of(call("plain", "init_once"), call("plain", "init_once")))
                .containsExactly(1L, 1L);

        modules.unsafeRegisterContextSymbol("custom_symbol", MemorySegment.ofAddress(42));

        assertThat(modules.contextSymbols())
                .containsEntry("custom_symbol", 42L)
                .containsKey("__TVMBackendAllocWorkspace");
        modules.load("later", first);
        assertThat(call("later", "custom")).isEqualTo(42L);
        modules.unload("later");
    }

    @Test
    void importsAreLoadedByServicesAndFoundByKernels() throws Exception {
        // _lib imports a and b, and both of those import c.
        Path library = compile(
                "plain.c",
                "libtree.so",
                1,
                embedding(libraryBin(
                        5, 0, 2, 3, 4, 4, 4, 1, 2, 3, 3, "_lib", "greeting", "a", "greeting", "b", "greeting", "c")));
        assertThat(refusal(() -> modules.open(library)).toString())
                .contains("kind greeting", "ffi.Module.load_from_bytes.greeting");
        Semaphore closed = new Semaphore(0);
        ModuleLoader loader = bytes -> new ModuleLoader.Content() {
            private final String name = new String(bytes, UTF_8);

            @Override
            public Map<String, PackedFunction> functions() {
                return Map.of(name, given -> "hello " + given[0], name.equals("a") ? "unused" : "nearest", _ -> name);
            }

            @Override
            public void close() {
                closed.release();
            }
        };
        container
                .context()
                .registerService(
                        ModuleLoader.class, loader, FrameworkUtil.asDictionary(Map.of(ModuleLoader.KIND, "greeting")));

        try (KernelModule module = modules.open(library);
                KernelFunction nearest = module.function("nearest");
                KernelFunction callImport = module.function("call_import")) {
            assertThat(module.parts())
                    .extracting(ModulePart::kind, ModulePart::imports)
                    .startsWith(tuple("library", List.of(1, 2)), tuple("greeting", List.of(3)));
            assertThat(module.find("c", false)).isEmpty();
            assertThat(nearest.call()).as("depth first").isEqualTo("c");
            assertThat(callImport.call("b", "kernel")).isEqualTo("hello kernel");
            assertThatThrownBy(() -> callImport.call("version"))
                    .hasMessageContaining("cannot find the function version");
        }
        closed.acquire(3);
        try (KernelModule parsed = modules.parse(libraryBin(2, 0, 0, 0, "greeting", "z"));
                KernelFunction greet = parsed.function("z")) {
            assertThat(greet.call("bytes")).isEqualTo("hello bytes");
        }
        assertThat(refusal(() -> modules.parse(libraryBin(2, 0, 0, 0, "_lib"))).message())
                .contains("_lib");
    }

    @Test
    void aLibraryBinMayNotReachPastItsSymbol() throws Exception {
        byte[] bytes = libraryBin(2, 0, 0, 0, "_lib");
        bytes[0]++;
        Path library = compile("plain.c", "libcut.so", 1, embedding(bytes));

        assertThat(refusal(() -> modules.load("cut", library)).message()).contains("malformed", "cut off");
        await(() -> mapped("libcut.so").isEmpty());
    }
}
