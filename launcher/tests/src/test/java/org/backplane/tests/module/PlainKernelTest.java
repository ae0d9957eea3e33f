package org.backplane.tests.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.SERVING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.backplane.api.BackendRetiredException;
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
import org.backplane.runtime.Platform;
import org.backplane.tests.support.Load;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;

/** Kernels in plain C, in a process that has no TVM-FFI runtime. */
@Tag("optimised")
class PlainKernelTest extends InModules {
    private static Path first;
    private static Path second;

    interface Kernels {
        long version();

        double scale(double x);

        void addVersion(Tensor x, Tensor y);

        int length(String text);
    }

    @BeforeAll
    static void load() throws Exception {
        first = compile("plain.c", "v1/libplain.so", 1);
        second = compile("plain.c", "v2/libplain.so", 2);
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

    @Test
    void aSwapKeepsWhatIsBoundAndPinned() throws Exception {
        Path file = Files.copy(first, folder.resolve("libswapped.so"));
        Path lacking = compile("plain.c", "liblacking.so", 3, "-DNO_SCALE");
        Path changed = compile("plain.c", "libchanged.so", 4, "-DSCALE_TYPE=\"int\"");
        modules.load("swapped", file);
        KernelModule module = modules.module("swapped");
        Kernels kernels = module.bind(Kernels.class);
        KernelFunction old;
        try (KernelModule pinned = module.pin()) {
            old = pinned.function("version");
        }

        Files.write(file, Files.readAllBytes(second)); // In place.
        assertThat(kernels.version()).isEqualTo(1);
        modules.load("swapped", file);

        assertThat(List.of(kernels.version(), old.call())).containsExactly(2L, 1L);
        assertThat(generations("swapped")).containsExactly(DRAINING, SERVING);
        old.close();
        await(() -> generations("swapped").getFirst() == UNLOADED);
        assertThatThrownBy(old::call).isInstanceOf(IllegalStateException.class);
        assertThat(refusal(() -> modules.load("swapped", lacking)).message()).contains("lacks scale");
        assertThat(refusal(() -> modules.load("swapped", changed)).message())
                .contains("from (float) -> float to (int) -> float");
        container.resolver().reload("modules");
        assertThat(kernels.scale(3)).isEqualTo(6);

        module.close();
        assertThatThrownBy(kernels::version).isInstanceOf(IllegalStateException.class);
        modules.load("swapped", lacking);
        try (KernelModule last = modules.module("swapped");
                KernelFunction version = last.function("version")) {
            assertThat(version.call((Object[]) null)).isEqualTo(3L);
            modules.unload("swapped");
            assertThatThrownBy(version::call).isInstanceOf(BackendRetiredException.class);
        }
    }

    @Test
    void fiveHundredSwapsUnderLoadFailNoCallAndLeakNoMapping() throws Exception {
        Path file =
                Files.copy(first, Files.createDirectory(folder.resolve("busy")).resolve("libbusy.so"));
        modules.load("busy", file);
        try (KernelModule module = modules.module("busy");
                KernelFunction version = module.function("version")) {
            Kernels kernels = module.bind(Kernels.class);
            try (Load load = new Load(
                    1,
                    () -> assertThat(kernels.scale(1) + (Long) version.call()).isBetween(2.0, 4.0))) {
                for (int swap = 1; swap <= 500; swap++) {
                    modules.load("busy", Files.copy(swap % 2 == 0 ? first : second, file, REPLACE_EXISTING));
                    assertThat(kernels.version()).isEqualTo(1 + swap % 2);
                    load.awaitCalls(2);
                }
            }
        }
        modules.unload("busy");

        await(() -> mapped("libbusy.so").isEmpty());
        await(() -> Stream.of(folder.resolve("cache/copies").toFile().listFiles())
                .noneMatch(copy -> Files.exists(copy.toPath().resolve("libbusy.so"), LinkOption.NOFOLLOW_LINKS)));
    }

    private static InputStream bundle(String header, Path library) throws Exception {
        return bundle("kernels", header, library);
    }

    private static InputStream bundle(String name, String header, Path library) throws Exception {
        Manifest manifest = new Manifest();
        Map.of(
                        "Manifest-Version",
                        "1.0",
                        "Bundle-ManifestVersion",
                        "2",
                        "Bundle-SymbolicName",
                        name,
                        KernelModule.HEADER,
                        header)
                .forEach(manifest.getMainAttributes()::putValue);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream jar = new JarOutputStream(bytes, manifest)) {
            jar.putNextEntry(new ZipEntry(Platform.require().bundleFolder() + "libplain.so"));
            Files.copy(library, jar);
        }
        return new ByteArrayInputStream(bytes.toByteArray());
    }

    @Test
    void anUnstartedBundleSwapsAtEachUpdateAndThenLeavesItsNameToAnother() throws Exception {
        String header = "wanted;library=libplain.so";
        Bundle owner = container.context().installBundle("test:owner", bundle("owner", header, first));
        Bundle heir = container.context().installBundle("test:heir", bundle("heir", header, second));
        assertThat(call("wanted", "version")).isEqualTo(1L);
        for (int update = 1; update <= 20; update++) {
            owner.update(bundle("owner", header, update % 2 == 0 ? first : second));
            assertThat(call("wanted", "version")).isEqualTo(1L + update % 2);
        }
        owner.uninstall();
        assertThat(call("wanted", "version")).isEqualTo(2L);
        heir.uninstall();
    }

    @Test
    void aBundleLoadsSwapsAndRetiresItsKernels() throws Exception {
        String header = "deployed ; library=\"libplain.so\", absent";
        String filter = "(" + KernelModule.NAME + "=deployed)";
        Bundle bundle = container.context().installBundle("test:kernels", bundle(header, first));
        assertThat(call("deployed", "version")).isEqualTo(1L);
        assertThat(refusal(() -> modules.module("absent")).message()).contains("has no native/", "libabsent.so");
        bundle.start();
        Kernels kernels = container.service(KernelModule.class, filter).bind(Kernels.class);

        try (Load _ = new Load(1, kernels::version)) {
            bundle.update(bundle(header, second));
            assertThat(call("deployed", "version")).isEqualTo(2L);
            bundle.update(bundle(header, Files.writeString(folder.resolve("broken"), "no library")));
            assertThat(modules.status("deployed").findings())
                    .extracting(Finding::code)
                    .containsExactly(Finding.Code.NOT_A_LIBRARY);
            assertThat(kernels.version()).isEqualTo(2);
        }
        bundle.update(bundle(header, first));
        bundle.stop();
        assertThatThrownBy(() -> modules.module("deployed")).hasMessageContaining("there is no module");
        bundle.start();
        assertThat(call("deployed", "version")).isEqualTo(1L);

        // The backend's own update ends every module, and those from bundles come back.
        try (KernelModule before = modules.module("deployed");
                KernelModule pinned = before.pin()) {
            container.built("backplane-module-tvm-ffi").update();
            assertThatThrownBy(before::parts).isInstanceOf(BackendRetiredException.class);
            assertThatThrownBy(pinned::parts).isInstanceOf(BackendRetiredException.class);
        }
        modules.load("plain", first);
        assertThat(call("deployed", "version")).isEqualTo(1L);

        bundle.uninstall();
        assertThat(modules.list()).noneMatch(module -> module.name().equals("deployed"));
        assertThat(container.references(KernelModule.class, filter)).isEmpty();
    }
}
