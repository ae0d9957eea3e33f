package org.backplane.tests.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.KernelObject;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The wheel's runtime, and the functions that its own bindings are tested against. */
class ConformanceTest extends InModules {
    private static final AtomicInteger NULL_CHECKS = new AtomicInteger();
    private static Path testing;

    /** Compiled code finds a null, and reaches a safepoint, by taking SIGSEGV. */
    private static void takeSignals() {
        int[][] arrays = new int[50_000][];
        Arrays.fill(arrays, 0, arrays.length - 1, new int[1]);
        try {
            long sum = 0;
            for (int[] array : arrays) {
                sum += array.length;
            }
            throw new AssertionError("no null among " + sum);
        } catch (NullPointerException expected) {
            NULL_CHECKS.incrementAndGet();
        }
        Thread.getAllStackTraces();
    }

    @BeforeAll
    static void loadWhileOtherThreadsTakeSignals() throws Exception {
        testing = wheel().resolve("tvm_ffi/lib/libtvm_ffi_testing.so");
        try (Load load = new Load(1, ConformanceTest::takeSignals)) {
            load.awaitCalls(20);
            start(Map.of("backplane.library.path", wheel().toString()));
            assertThat(container.resolver().awaitBackend("tvm-ffi").findings()).isEmpty();
            load.awaitCalls(20);
        }
        modules.load("testing", testing);
    }

    private static Object global(String name, Object... arguments) {
        try (KernelFunction function = modules.findGlobal(name).orElseThrow()) {
            return function.call(arguments);
        }
    }

    private static String signature(String name) {
        try (KernelFunction function = modules.findGlobal("testing." + name).orElseThrow()) {
            return function.info().signature().map(Object::toString).orElse("any");
        }
    }

    @Test
    void theJvmKeepsItsSignalsAlthoughTheFileAsShippedTakesThem() throws Exception {
        Path shipped = wheel().resolve("tvm_ffi/lib/libtvm_ffi.so");
        BackendStatus status = container.resolver().awaitBackend("tvm-ffi");
        int before = NULL_CHECKS.get();

        takeSignals();
        System.gc();

        assertThat(NULL_CHECKS.get()).isGreaterThan(before).isGreaterThan(40);
        assertThat(status.path()).contains(shipped);
        assertThat(status.version().orElseThrow().text()).startsWith("0.1.");
        assertThat(container.resolver().diagnose(shipped, true).findings())
                .extracting(Finding::code)
                .contains(Finding.Code.TAKES_SIGNALS);
    }

    @Test
    void everyValueComesBack() {
        List<Object> values = Arrays.asList(
                null,
                true,
                Long.MIN_VALUE,
                0.1,
                "",
                "7 chars",
                "8 chars.",
                "grüße \0 世界",
                DataType.BFLOAT16,
                TensorDevice.cuda(3),
                Shape.of(2, 3),
                MemorySegment.ofAddress(4096),
                List.of(1L, "two", List.of(3.0)),
                Map.of("key", List.of(), 2L, Map.of()),
                new Opaque(this),
                (PackedFunction) _ -> null);
        for (Object value : values) {
            assertThat(global("testing.echo", new Object[] {value})).isEqualTo(value);
            assertThat(global("testing.apply", (PackedFunction) given -> given[0], value))
                    .isEqualTo(value);
        }
        assertThat(global("testing.echo", values)).isEqualTo(values);
        for (byte[] bytes : List.of(new byte[0], new byte[] {0, -1}, "more than seven".getBytes(UTF_8))) {
            assertThat(global("testing.echo", (Object) bytes)).isEqualTo(bytes);
        }
        assertThat(global("testing.add_one", 41)).isEqualTo(42L);
        assertThat(global("testing.nop", IntStream.range(0, 100).boxed().toArray()))
                .isNull();
        assertThatThrownBy(() -> global("testing.add_one", 1.5)).hasMessageContaining("TypeError");
        assertThatThrownBy(() -> global("testing.echo", new float[1])).hasMessageContaining("cannot take a float[]");
        List<Object> endless = new ArrayList<>();
        endless.add(endless);
        assertThatThrownBy(() -> global("testing.echo", endless)).hasMessageContaining("holds itself");
    }

    @Test
    void typedParametersTakeTheirValues() {
        Map.<String, Object>of(
                        "int",
                        1L,
                        "float",
                        2.5,
                        "bool",
                        false,
                        "device",
                        TensorDevice.CPU,
                        "dtype",
                        DataType.INT8,
                        "string",
                        "a longer string",
                        "any",
                        3L,
                        "opt_int",
                        4L,
                        "arr_int",
                        List.of(1L, 2L),
                        "map_str_int",
                        Map.of("a", 1L))
                .forEach((name, value) ->
                        assertThat(global("testing.schema_id_" + name, value)).isEqualTo(value));
        assertThat(global("testing.schema_id_list_int", List.of(5))).isEqualTo(List.of(5L));
        assertThat(global("testing.schema_no_args")).isEqualTo(1L);
        assertThat(signature("schema_id_map_str_int"))
                .isEqualTo("(ffi.Map<ffi.String, int>) -> ffi.Map<ffi.String, int>");
        assertThat(signature("schema_id_opt_int")).isEqualTo("(Optional<int>) -> Optional<int>");
        assertThat(signature("schema_packed")).isEqualTo("any");
        try (KernelFunction function =
                modules.findGlobal("testing.schema_id_int").orElseThrow()) {
            assertThat(function.info().metadata())
                    .containsAllEntriesOf(Map.of("bool_attr", true, "int_attr", 1L, "str_attr", "hello"));
        }
    }

    @Test
    void exportsHaveMetadataAndDocs() {
        try (KernelModule module = modules.module("testing");
                KernelFunction identity = module.function("testing_dll_schema_id_int");
                KernelFunction add = module.function("testing_dll_test_add_with_docstring")) {
            assertThat(identity.call(7)).isEqualTo(7L);
            assertThat(identity.info().signature().orElseThrow()).hasToString("(int) -> int");
            assertThat(identity.info().doc()).isEmpty();
            assertThat(add.as(LongBinaryOperator.class).applyAsLong(2, 3)).isEqualTo(5);
            assertThat(add.info().doc().orElseThrow().lines()).hasSizeGreaterThan(1);
            assertThatThrownBy(() -> identity.as(LongBinaryOperator.class)).hasMessageContaining("2 parameters");
        }
    }

    @Test
    void tensorsAreNotCopied() {
        Tensor tensor = Tensor.copyOf(new float[] {1, 2, 3, 4}, 2, 2);
        PackedFunction writing = given -> {
            ((Tensor) given[0]).data().set(ValueLayout.JAVA_FLOAT, 0, 9);
            return given[0];
        };

        assertThat(global("testing.schema_id_tensor", tensor)).isSameAs(tensor);
        assertThat(global("testing.apply", writing, tensor)).isSameAs(tensor);
        assertThat(tensor.toFloats()).containsExactly(9, 2, 3, 4);
        assertThat(global("testing.apply", (PackedFunction) _ -> tensor)).isSameAs(tensor);
        assertThat(global("testing.make_array_with_mixed", tensor, 5)).isEqualTo(List.of(tensor, 5L, "hello"));
        assertThat(global("testing.make_map_with_tensor", tensor))
                .isEqualTo(Map.of("tensor", tensor, "value", 42L, "name", "test"));
        assertThat(global("testing.optional_tensor_view_has_value", tensor)).isEqualTo(true);
        assertThat(global("testing.optional_tensor_view_has_value", new Object[] {null}))
                .isEqualTo(false);
        List<Tensor> many = new ArrayList<>(IntStream.range(0, 200)
                .mapToObj(_ -> Tensor.allocate(DataType.INT8, 1))
                .toList());
        try (Arena arena = Arena.ofConfined()) {
            many.add(Tensor.of(arena.allocate(1), DataType.INT8, 1));
            assertThat(global("testing.echo", many)).isEqualTo(many);
        }
        assertThatThrownBy(() -> global("testing.echo", many)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void objectsAreCountedAndClosed() {
        assertThat(global("testing.object_use_count", List.of())).isEqualTo(1L);
        KernelObject object = (KernelObject) global("testing.make_unregistered_object");
        assertThat(object.typeIndex()).isGreaterThanOrEqualTo(128);
        assertThat(object.typeKey()).startsWith("testing.");

        List<?> twice = (List<?>) global("testing.echo", List.of(object, object));
        assertThat(global("testing.object_use_count", object)).isEqualTo(3L);
        twice.forEach(each -> ((KernelObject) each).close());
        assertThat(global("testing.object_use_count", object)).isEqualTo(1L);

        object.close();
        assertThatThrownBy(() -> global("testing.echo", object)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void functionsComeFromNativeCode() {
        Object symbol = global("testing.get_add_one_c_symbol");
        Object pointer = symbol instanceof Long address ? MemorySegment.ofAddress(address) : symbol;
        try (KernelObject system = (KernelObject) global("ffi.SystemLib", "testing.");
                KernelFunction addOne = (KernelFunction) global("ffi.ModuleGetFunction", system, "add_one", false);
                KernelFunction fromC = (KernelFunction) global("ffi.FunctionFromExternC", null, pointer, null)) {
            assertThat(addOne.call(10)).isEqualTo(11L);
            assertThat(global("testing.apply", fromC, 1)).isEqualTo(2L);
            assertThat(global("testing.apply", (PackedFunction) given -> ((PackedFunction) given[0]).call(5), addOne))
                    .isEqualTo(6L);
        }
    }

    @Test
    void errorsCrossBothWays() {
        KernelException raised = catchThrowableOfType(
                KernelException.class, () -> global("testing.test_raise_error", "ValueError", "error XYZ"));
        PackedFunction inner = _ -> {
            throw new IndexOutOfBoundsException("from Java");
        };
        KernelException nested = catchThrowableOfType(
                KernelException.class,
                () -> global("testing.apply", (PackedFunction) _ -> global("testing.apply", inner)));

        assertThat(List.of(raised.kind(), raised.text())).containsExactly("ValueError", "error XYZ");
        assertThat(raised.backtrace()).contains("TestRaiseError");
        assertThat(List.of(nested.kind(), nested.text())).containsExactly("IndexError", "from Java");
        assertThat(nested.backtrace()).contains("ConformanceTest.java");
        assertThat(nested).hasRootCauseInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void virtualThreadsKeepTheirErrorsAndStreams() throws Exception {
        TensorDevice device = TensorDevice.cuda(1);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                KernelFunction raise =
                        modules.findGlobal("testing.test_raise_error").orElseThrow()) {
            List<Future<String>> outcomes = IntStream.range(1, 1000)
                    .mapToObj(id -> threads.submit(() -> {
                        long stream = modules.unsafeWithStream(device, id, () -> {
                            Thread.yield();
                            return modules.currentStream(device);
                        });
                        Thread.yield();
                        return catchThrowableOfType(KernelException.class, () -> raise.call("Kind", "e" + id))
                                        .text() + " " + stream + " " + modules.currentStream(device);
                    }))
                    .toList();
            for (int id = 1; id < 1000; id++) {
                assertThat(outcomes.get(id - 1).get()).isEqualTo("e" + id + " " + id + " 0");
            }
        }
    }

    @Test
    void javaFunctionsJoinTheGlobalTable() {
        modules.registerGlobal("java.twice", given -> 2 * (Long) given[0]);

        assertThat(global("java.twice", 21)).isEqualTo(42L);
        assertThat(modules.globalNames()).contains("java.twice", "testing.echo").isSorted();
        assertThatThrownBy(() -> modules.registerGlobal("testing.echo", _ -> null))
                .hasMessageContaining("native code");
        assertThat(List.of(modules.removeGlobal("java.twice"), modules.removeGlobal("ffi.Array")))
                .containsExactly(true, false);
        assertThat(modules.findGlobal("java.twice")).isEmpty();
    }

    @Test
    void aLibraryThatRegistersIsNeverUnloadedAndNeverAborts() throws Exception {
        Path first = compile("linked.c", "v1/libglobal.so", 1, "-DGLOBAL=\"example.version\"");
        Path second = compile("linked.c", "v2/libglobal.so", 2, "-DGLOBAL=\"example.version\"");
        Path clashing = compile("linked.c", "libclashing.so", 3, "-DGLOBAL=\"java.taken\"");
        modules.load("global", first);
        modules.unload("global");
        container.built("backplane-module-tvm-ffi").update();
        modules.registerGlobal("java.taken", _ -> "Java's");

        modules.load("testing", testing);
        modules.load("global", first);
        modules.load("global", first);
        modules.load("clashing", clashing);

        assertThat(refusal(() -> modules.load("global", second)).code()).isEqualTo(Finding.Code.NEEDS_RESTART);
        await(() -> generations("global").getFirst() == GenerationStatus.State.RESIDENT);
        assertThat(mapped("libglobal.so")).hasSize(1);
        assertThat(List.of(global("example.version"), call("global", "version"), global("java.taken")))
                .containsExactly(1L, 1L, "Java's");
    }

    @Test
    void theRuntimesLoadersAreTheFallback() throws Exception {
        modules.registerGlobal("ffi.Module.load_from_bytes.number", _ -> 1);
        try (KernelObject system = (KernelObject) global("ffi.SystemLib", "testing.")) {
            modules.registerGlobal("ffi.Module.load_from_bytes.system", _ -> system);
            String tree = embedding(libraryBin(3, 0, 1, 1, 1, 1, "_lib", "system", "x"));

            modules.load("through slots", compile("plain.c", "libslots.so", 1, tree));
            modules.load("linked directly", compile("linked.c", "libdirect.so", 1, tree));

            for (String name : List.of("through slots", "linked directly")) {
                assertThat(call(name, "add_one", 1)).isEqualTo(2L);
                assertThat(call(name, "call_import", "add_one", 2)).isEqualTo(3L);
                assertThat(call(name, "call_import", "testing.echo", "global")).isEqualTo("global");
                try (KernelModule module = modules.module(name)) {
                    assertThat(module.find("data", true)).isEmpty();
                    assertThat(module.find("_library_bin\0", true)).isEmpty();
                }
                modules.unload(name);
            }
        }
        assertThat(refusal(() -> modules.parse(libraryBin(2, 0, 0, 0, "number", "x")))
                        .message())
                .contains("did not return a module");
        await(() -> mapped("libslots.so").isEmpty() && mapped("libdirect.so").isEmpty());
    }
}
