package org.backplane.tests.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Launch;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Kernels from a C++ compiler and from TVM's own, and the example through the shell. */
class CompiledKernelTest extends InModules {
    private static final String CONSUMER =
            "examples/kernel-consumer/target/backplane-example-kernel-consumer-1.0.0-SNAPSHOT.jar";
    private static Path typed;

    interface Typed {
        void add(Tensor a, Tensor b, Tensor sum);

        Tensor scaled(Tensor x, double factor);

        int count();

        void keep(Tensor x);

        float firstKept();

        long stream();

        KernelFunction adder(long n);
    }

    @BeforeAll
    static void load() throws Exception {
        Path ffi = wheel().resolve("tvm_ffi");
        start(Map.of(
                "backplane.library.path",
                wheel().toString(),
                "backplane.modules.threads",
                "4",
                "backplane.swap.drain",
                "1s"));
        typed = folder.resolve("libtyped.so");
        run(
                Map.of(),
                "c++",
                "-std=c++17",
                "-shared",
                "-fPIC",
                "-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1",
                "-I" + ffi.resolve("include"),
                SOURCES.resolve("typed.cc"),
                "-L" + ffi.resolve("lib"),
                "-ltvm_ffi",
                "-Wl,-rpath," + ffi.resolve("lib"),
                "-o",
                typed);
        modules.load("typed", typed);
    }

    @Test
    void aTypedCppKernelGivesRightResults() {
        Tensor x = Tensor.copyOf(new float[] {1, 2, 3});
        Tensor sum = Tensor.allocate(DataType.FLOAT32, 3);
        try (KernelModule module = modules.module("typed")) {
            Typed kernels = module.bind(Typed.class);
            Tensor scaled = kernels.scaled(x, 10);
            kernels.add(x, scaled, sum);
            scaled.close();

            assertThat(sum.toFloats()).containsExactly(11, 22, 33);
            assertThatThrownBy(scaled::toFloats).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(() -> kernels.add(x, scaled, sum)).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(() -> kernels.scaled(Tensor.allocate(DataType.FLOAT32, 1, 1), 1))
                    .isInstanceOfSatisfying(
                            KernelException.class,
                            e -> assertThat(e.backtrace()).contains("typed.cc"))
                    .hasMessageEndingWith("ValueError: x must have one axis");
            assertThat(modules.unsafeWithStream(TensorDevice.cuda(1), 77, kernels::stream))
                    .isEqualTo(77);
            assertThat(kernels.stream()).isZero();
        }
    }

    @Test
    void kernelsAllocateThroughTheCallersAllocator() {
        List<Tensor> made = new ArrayList<>();
        modules.setAllocator((type, shape, _) -> {
            made.add(Tensor.allocate(type, shape.toArray()));
            return made.getLast();
        });
        try {
            assertThat(call("typed", "scaled", Tensor.copyOf(new float[] {4}), 2))
                    .isSameAs(made.getFirst());
            assertThat(made.getFirst().toFloats()).containsExactly(8);
            modules.setAllocator((type, _, _) -> Tensor.allocate(type, 0));
            assertThatThrownBy(() -> call("typed", "scaled", made.getFirst(), 2))
                    .hasMessageContaining("the allocator returned float32[0]");
            try (Arena arena = Arena.ofConfined()) {
                modules.setAllocator((type, _, _) -> Tensor.of(arena.allocate(JAVA_FLOAT), type, 1));
                assertThatThrownBy(() -> call("typed", "scaled", made.getFirst(), 2))
                        .hasMessageContaining("can be closed under the kernel");
            }
            modules.setAllocator((type, _, _) -> Tensor.of(Arena.global().allocate(JAVA_FLOAT), type, 1));
            assertThat(((Tensor) call("typed", "scaled", made.getFirst(), 2)).toFloats())
                    .containsExactly(16);
        } finally {
            modules.setAllocator(null);
        }
    }

    @Test
    void theAllocatorTellsAFailureToWhoeverCalledIt() {
        assertThat(call("typed", "refusal_of_a_device"))
                .isEqualTo("RuntimeError: no allocator serves cuda:0: call Modules.setAllocator");

        RuntimeException full = new IllegalStateException("the pool is full");
        modules.setAllocator((_, _, _) -> {
            throw full;
        });
        try {
            assertThatThrownBy(() -> call("typed", "scaled", Tensor.copyOf(new float[] {4}), 2))
                    .hasMessageEndingWith("RuntimeError: the pool is full")
                    .cause()
                    .isSameAs(full);
        } finally {
            modules.setAllocator(null);
        }
    }

    @Test
    void aTensorThatAKernelKeepsNeverDangles() {
        try (KernelModule module = modules.module("typed")) {
            Typed kernels = module.bind(Typed.class);
            try (Tensor own = kernels.scaled(Tensor.copyOf(new float[] {3}), 2)) {
                kernels.keep(own);
            }
            assertThat(kernels.firstKept()).isEqualTo(6);

            try (Arena arena = Arena.ofConfined()) {
                // So large that freeing it unmaps it.
                Tensor large = Tensor.of(arena.allocate(JAVA_FLOAT, 1 << 24), DataType.FLOAT32, 1 << 24);
                large.data().set(JAVA_FLOAT, 0, 5);
                kernels.keep(large);
                assertThat(kernels.firstKept()).isEqualTo(5);
            }
            assertThat(kernels.firstKept()).isZero();
            kernels.keep(null);
        }
    }

    @Test
    void returnedObjectsKeepTheirGenerationWhichThenUnloads() throws Exception {
        modules.load("counted", typed);
        try (KernelModule module = modules.module("counted")) {
            Typed kernels = module.bind(Typed.class);
            assertThat(kernels.count()).isEqualTo(1);
            Tensor tensor = kernels.scaled(Tensor.copyOf(new float[] {1}), 3);
            KernelFunction addTwo = kernels.adder(2);

            modules.load("counted", typed);

            assertThat(kernels.count()).as("a static in an inline function").isEqualTo(1);
            assertThat(addTwo.call(40)).isEqualTo(42L);
            addTwo.close();
            assertThat(tensor.toFloats()).containsExactly(3);
            assertThat(generations("counted").getFirst()).isEqualTo(DRAINING);
            tensor.close();
            await(() -> generations("counted").getFirst() != DRAINING);
            assertThat(generations("counted").getFirst()).isEqualTo(UNLOADED);
        }
    }

    @Test
    void anObjectThatAnotherLibraryReturnsKeepsItsMaker() throws Exception {
        modules.load("indirect", typed);
        KernelFunction addTwo;
        try (KernelFunction factory = (KernelFunction) call("indirect", "adder_factory")) {
            call("typed", "keep_function", factory);
            addTwo = (KernelFunction) call("typed", "call_kept", 2);
            call("typed", "keep_function", (Object) null);
        }

        modules.load("indirect", typed);

        assertThat(generations("indirect").getFirst()).isEqualTo(DRAINING);
        assertThat(addTwo.call(40)).isEqualTo(42L);
        addTwo.close();
        await(() -> generations("indirect").getFirst() == UNLOADED);
    }

    @Test
    void anObjectThatACallbackPassesOnKeepsItsMaker() throws Exception {
        modules.load("offering", typed);
        call("offering", "offer_adder", (PackedFunction) given -> call("typed", "keep_function", given[0]));

        modules.load("offering", typed);

        assertThat(generations("offering").getFirst()).isEqualTo(DRAINING);
        assertThat(call("typed", "call_kept", 40)).isEqualTo(42L);
        call("typed", "keep_function", (Object) null);
        await(() -> generations("offering").getFirst() == UNLOADED);
    }

    @Test
    void aBackendThatEndsLateLeavesItsSuccessorTheAllocator() throws Exception {
        Semaphore entered = new Semaphore(0);
        Semaphore leave = new Semaphore(0);
        PackedFunction slow = _ -> {
            entered.release();
            leave.acquireUninterruptibly();
            return null;
        };
        Thread caller = Thread.ofPlatform().start(() -> call("typed", "offer_adder", slow));
        try {
            entered.acquire();
            container.resolver().disable("modules");
            container.resolver().enable("modules");
            modules.load("typed", typed);
        } finally {
            leave.release();
        }
        caller.join();
        await(() -> container
                        .resolver()
                        .awaitBackend("modules")
                        .generations()
                        .getFirst()
                        .state()
                == UNLOADED);

        try (Tensor doubled = (Tensor) call("typed", "scaled", Tensor.copyOf(new float[] {4}), 2)) {
            assertThat(doubled.toFloats()).containsExactly(8);
        }
    }

    @Test
    void aSuccessorTakesTheAllocatorsPointerOver() throws Exception {
        Runnable restart = () -> {
            container.resolver().disable("modules");
            container.resolver().enable("modules");
            modules.findGlobal("ffi.Array").orElseThrow().close();
        };
        restart.run(); // The other tests' kernels may keep the first for good.
        long before = upcallStubs();
        for (int time = 0; time < 4; time++) {
            restart.run();
        }
        modules.load("typed", typed);

        // One more is made if a backend ends after its successor has started.
        await(() -> upcallStubs() <= before + 1);
        try (Tensor doubled = (Tensor) call("typed", "scaled", Tensor.copyOf(new float[] {4}), 2)) {
            assertThat(doubled.toFloats()).containsExactly(8);
        }
    }

    @Test
    void aParallelMatrixProductFromTvmIsRight() throws Exception {
        Path library = folder.resolve("libmatmul.so");
        python("matmul.py", library);
        assertThat(new String(Files.readAllBytes(library), UTF_8))
                .contains("__TVMBackendParallelLaunch", "__TVMBackendAllocWorkspace");
        int n = 64;
        Random random = new Random(4);
        float[] a = new float[n * n];
        float[] b = new float[n * n];
        float[] expected = new float[n * n];
        for (int i = 0; i < n * n; i++) {
            a[i] = random.nextInt(-9, 10);
            b[i] = random.nextInt(-9, 10);
        }
        for (int i = 0; i < n * n; i++) {
            expected[i] = 1;
            for (int k = 0; k < n; k++) {
                expected[i] += a[i / n * n + k] * b[k * n + i % n];
            }
        }
        Tensor c = Tensor.allocate(DataType.FLOAT32, n, n);

        modules.load("matmul", library);
        call("matmul", "matmul", Tensor.copyOf(a, n, n), Tensor.copyOf(b, n, n), c);

        assertThat(c.toFloats()).containsExactly(expected);
        assertThatThrownBy(() -> call("matmul", "matmul", Tensor.copyOf(a), c, c))
                .isInstanceOf(KernelException.class)
                .hasMessageContaining("ndim");
    }

    @Test
    void theExampleDeploysAndTheShellCallsIt() throws Exception {
        Path built = folder.resolve("example");
        run(
                Map.of("JAVA_HOME", System.getProperty("java.home")),
                Checkout.root().resolve("examples/kernel/build"),
                built);
        String commands = String.join(
                "; ",
                "module:load --json cpp " + typed,
                "module:call --json cpp scaled 'f32[3]:1, -2.5,3' 2",
                "module:call --json cpp add 'f32[1]:1' 'f32[1]:2' 'f32[1]'",
                "module:unload --json cpp",
                "start " + built.resolve("scale.jar").toUri(),
                "start " + Checkout.root().resolve(CONSUMER).toUri(),
                "module:list --json",
                "kernel:scale --json 1 2 3",
                "module:call scale scale 'f32[2]:1' 'f32[2]'");

        Launch.Outcome outcome =
                new Launch(folder.resolve("shell")).run("-Dbackplane.library.path=" + wheel(), "-c", commands);

        assertThat(outcome.err()).contains("its shape needs 2 values, and it has 1");
        String printed =
                outcome.out().lines().filter(line -> line.matches("[\\[{].*")).collect(joining("\n"));
        List<JsonNode> json = new Launch.Outcome(0, printed, "").json();
        assertThat(json.get(0).get("functions").toString()).contains("\"add\"");
        assertThat(json.get(0).get("docs").get("add").asText()).isEqualTo("Adds two tensors.");
        assertThat(json.get(1).get("result").asText()).isEqualTo("f32[3]:2,-5,6");
        assertThat(json.get(2).get("tensors").get(2).asText()).isEqualTo("f32[1]:3");
        assertThat(json.get(4).findValuesAsText("name")).containsExactly("scale");
        assertThat(json.get(5)).hasToString("[2.0,4.0,6.0]");
    }
}
