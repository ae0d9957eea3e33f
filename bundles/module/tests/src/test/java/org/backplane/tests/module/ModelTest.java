package org.backplane.tests.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.TvmCompiler.runtimes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.StreamSupport;
import org.backplane.api.GenerationStatus;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.KernelObject;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.LogLines;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.Publisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Models from TVM's compiler on TVM's runtime, against the answers that Python gets from the same files. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ModelTest extends InModules {
    private static final int INSTANCES = 3;

    @SuppressWarnings("ArrayRecordComponent") // They are passed on as variable arguments.
    private record Example(Object[] arguments, List<Tensor> results) {}

    /** A process has TVM's runtime only once, so what happens without it is checked here, before it comes. */
    @BeforeAll
    static void aModelThatIsDeployedBeforeItsRuntimeServesOnceThatComes() throws Exception {
        python("models.py", folder);
        start(Map.of(
                "backplane.library.path", wheel().toString(),
                "backplane.tvm.library", folder.resolve("none").toString(),
                "backplane.log.level", "info",
                "felix.fileinstall.dir", folder.resolve("unwatched").toString(),
                "backplane.modules.instances", "" + INSTANCES));
        container.built("org.apache.felix.configadmin");
        container.built("org.apache.felix.fileinstall");
        container.built("backplane-module-deploy");
        Publisher deploy = new Publisher(folder.resolve("early"));
        deploy.byRename("early.so", Files.readAllBytes(file("perceptron-1")));
        try (LogLines log = new LogLines()) {
            deploy.watchIn(container, "kernels");
            assertThat(log.await("cannot be deployed")).contains("libtvm_runtime.so", "pip install apache-tvm)");

            container.resolver().swap("tvm", Needs.wheel("apache-tvm").resolve("tvm/lib/libtvm_runtime.so"));
            log.await("is deployed as the module early");
        }
        assertThat(floats(call("early", "main", input()))).containsExactly(answer("perceptron-1"));
    }

    @AfterEach
    void unloadAll() {
        modules.list().forEach(module -> modules.unload(module.name()));
    }

    private static Path file(String model) {
        return folder.resolve(model + ".so");
    }

    private static List<Example> examples(String model) throws IOException {
        List<Example> examples = new ArrayList<>();
        for (JsonNode call :
                new ObjectMapper().readTree(folder.resolve(model + ".json").toFile())) {
            examples.add(new Example(tensors(call.get("arguments")).toArray(), tensors(call.get("results"))));
        }
        return examples;
    }

    private static List<Tensor> tensors(JsonNode described) {
        ObjectMapper json = new ObjectMapper();
        return StreamSupport.stream(described.spliterator(), false)
                .map(each -> Tensor.copyOf(
                        json.convertValue(each.get("values"), float[].class),
                        json.convertValue(each.get("shape"), long[].class)))
                .toList();
    }

    private static float[] answer(String model) throws IOException {
        return examples(model).getFirst().results().getFirst().toFloats();
    }

    private static Tensor input() throws IOException {
        return (Tensor) examples("perceptron-1").getFirst().arguments()[0];
    }

    private static float[] floats(Object result) {
        try (Tensor tensor = (Tensor) result) {
            return tensor.toFloats();
        }
    }

    /** Runs an action with a setting changed, and the backend loaded again. */
    private static void withSetting(String key, String value, Background.Action action) throws Exception {
        System.setProperty("backplane.modules." + key, value);
        try {
            container.resolver().reload("modules");
            action.run();
        } finally {
            System.clearProperty("backplane.modules." + key);
            container.resolver().reload("modules");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"perceptron-1", "perceptron-2", "any-batch", "dynamic", "parallel"})
    void givesPythonsAnswersWithNoStepBeyondLoading(String model) throws Exception {
        modules.load("m", file(model));

        for (Example example : examples(model)) {
            Object result = call("m", "main", example.arguments());
            List<?> results = result instanceof List<?> several ? several : List.of(result);
            assertThat(results).hasSameSizeAs(example.results());
            for (int i = 0; i < results.size(); i++) {
                assertThat(((Tensor) results.get(i)).shape())
                        .isEqualTo(example.results().get(i).shape());
                assertThat(floats(results.get(i)))
                        .containsExactly(example.results().get(i).toFloats());
            }
        }
    }

    interface Dynamic {
        List<Tensor> main(Tensor left, Tensor right);

        Tensor flatten(Tensor ids);
    }

    interface TooFew {
        Object main(Tensor left);
    }

    interface NoResult {
        void main(Tensor left, Tensor right);
    }

    @Test
    void bindsToInterfacesAndDescribesItsParameters() {
        ModuleStatus status = modules.load("m", file("dynamic"));
        Tensor row = Tensor.copyOf(new float[] {1, 2, 3, 4}, 1, 4);

        assertThat(status.device()).contains(TensorDevice.CPU);
        assertThat(status.functions())
                .extracting(function -> function.name() + function.parameters())
                .containsExactly("flatten[ids: int64[2,3]]", "main[left: float32[n,4], right: float32[n,4]]");
        try (KernelModule module = modules.module("m")) {
            Dynamic model = module.bind(Dynamic.class);
            assertThat(model.main(row, row).stream().map(ModelTest::floats))
                    .containsExactly(new float[] {2, 4, 6, 8}, new float[] {30});
            try (Tensor flat = model.flatten(Tensor.copyOf(new long[] {1, 2, 3, 4, 5, 6}, 2, 3))) {
                assertThat(flat.shape()).isEqualTo(Shape.of(6));
                assertThat(flat.toLongs()).containsExactly(1, 2, 3, 4, 5, 6);
            }
            module.bind(NoResult.class).main(row, row);
            assertThatThrownBy(() -> module.bind(NoResult.class).main(row, Tensor.allocate(DataType.INT8, 1, 4)))
                    .hasMessageContaining("parameter right");
            assertThatThrownBy(() -> module.bind(TooFew.class)).hasMessageContaining("it has 1 parameters");
        }
    }

    @Test
    void aWrongArgumentIsAnErrorThatNamesItsParameter() {
        modules.load("m", file("dynamic"));
        Tensor good = Tensor.allocate(DataType.FLOAT32, 2, 4);
        Map<String, Object[]> wrong = Map.of(
                "parameter right takes float32[n,4], and got float32[2,5]",
                new Object[] {good, Tensor.allocate(DataType.FLOAT32, 2, 5)},
                "parameter left takes float32[n,4], and got int32[2,4]",
                new Object[] {Tensor.allocate(DataType.INT32, 2, 4), good},
                "parameter left takes float32[n,4], and got float32[8]",
                new Object[] {Tensor.allocate(DataType.FLOAT32, 8), good},
                "parameter right takes float32[n,4], and got a String",
                new Object[] {good, "text"},
                "parameter left takes float32[n,4], and got null",
                new Object[] {null, good},
                "it takes (left: float32[n,4], right: float32[n,4]), and got 1",
                new Object[] {good},
                "param=right",
                new Object[] {good, Tensor.allocate(DataType.FLOAT32, 3, 4)});

        wrong.forEach((message, arguments) -> assertThatThrownBy(() -> call("m", "main", arguments))
                .isInstanceOf(KernelException.class)
                .hasMessageContaining(message));

        assertThat(((List<?>) call("m", "main", good, good)).stream().map(ModelTest::floats))
                .containsExactly(new float[8], new float[2]);
    }

    @Test
    void takesTensorsThatAreNotAlignedOrHaveGaps() throws Exception {
        modules.load("m", file("perceptron-1"));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment memory = arena.allocate(512, 64);
            Tensor shifted = Tensor.of(memory.asSlice(4), DataType.FLOAT32, 2, 16);
            Tensor transposed =
                    Tensor.of(memory, 256, new TensorLayout(DataType.FLOAT32, Shape.of(2, 16), Shape.of(1, 2)));

            for (Tensor tensor : List.of(shifted, transposed)) {
                tensor.copyFrom(input().data());
                assertThat(floats(call("m", "main", tensor))).containsExactly(answer("perceptron-1"));
            }
        }
    }

    @Test
    void aResultIsTheNextCallsArgumentAndEndsWhenItIsClosed() {
        modules.load("m", file("dynamic"));
        Tensor row = Tensor.copyOf(new float[] {1, 2, 3, 4}, 1, 4);
        List<?> first = (List<?>) call("m", "main", row, row);
        Tensor sum = (Tensor) first.get(0);
        Tensor dot = (Tensor) first.get(1);

        assertThat(((List<?>) call("m", "main", sum, row)).stream().map(ModelTest::floats))
                .containsExactly(new float[] {3, 6, 9, 12}, new float[] {60});
        MemorySegment takenWhileOpen = dot.data();
        assertThat(takenWhileOpen.get(JAVA_FLOAT, 0)).isEqualTo(30);
        sum.close();
        dot.close();

        assertThatIllegalStateException().isThrownBy(sum::toFloats);
        assertThatIllegalStateException().isThrownBy(() -> call("m", "main", sum, row));
        assertThatIllegalStateException().isThrownBy(() -> sum.data().get(JAVA_FLOAT, 0));
        assertThatIllegalStateException().isThrownBy(() -> takenWhileOpen.get(JAVA_FLOAT, 0));
    }

    @Test
    void sixThreadsCallOneHandleThroughAHundredSwaps() throws Exception {
        List<float[]> answers = List.of(answer("perceptron-1"), answer("large"));
        Tensor input = input();
        modules.load("m", file("perceptron-1"));
        long early = 0;

        try (KernelModule module = modules.module("m");
                KernelFunction main = module.function("main");
                Load load = new Load(3, () -> {
                    float[] got = floats(main.call(input));
                    assertThat(answers).anyMatch(answer -> Arrays.equals(answer, got));
                })) {
            for (int swap = 1; swap <= 100; swap++) {
                modules.load("m", file(swap % 2 == 0 ? "perceptron-1" : "large"));
                assertThat(floats(main.call(input))).containsExactly(answers.get(swap % 2));
                load.awaitCalls(6);
                early = swap == 20 ? nativeMegabytes() : early;
            }
        }

        // Each load of the large model that stayed would be 16 more.
        assertThat(nativeMegabytes()).isLessThan(early + 48);
        assertThat(mapped("large.so")).isEmpty();
    }

    /** Returns the resident memory outside the Java heap, once every old generation has gone. */
    private static long nativeMegabytes() throws Exception {
        await(() -> !generations("m").contains(GenerationStatus.State.DRAINING));
        long kilobytes = 0;
        boolean javaHeap = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            if (line.matches("\\p{XDigit}+-.*")) {
                // With compressed pointers the Java heap lies below 32 GiB, and the C heap is far above.
                javaHeap = Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16) >>> 35 == 0;
            } else if (line.startsWith("Anonymous:") && !javaHeap) {
                kilobytes += Long.parseLong(line.replaceAll("\\D", ""));
            }
        }
        return kilobytes >> 10;
    }

    /**
     * By default glibc keeps up to 64 MiB free at the top of a thread's heap, which would hide a model of 16. This sets
     * that to 128 KiB, and keeps the weights in the heap, where only a trim returns them.
     */
    private static void fixTheHeapsThresholds() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle mallopt = linker.downcallHandle(
                linker.defaultLookup().find("mallopt").orElseThrow(),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT));
        int trimThreshold = -1;
        int mmapThreshold = -3;
        assertThat((int) mallopt.invokeExact(trimThreshold, 128 << 10)).isOne();
        assertThat((int) mallopt.invokeExact(mmapThreshold, 1 << 20)).isOne();
    }

    @Test
    @Order(Integer.MAX_VALUE) // The others run with the heap as users have it.
    void theWeightsAreSharedAndAreGivenBackAfterASwapThoughAResultIsOpen() throws Throwable {
        fixTheHeapsThresholds();
        modules.load("m", file("large"));
        modules.load("m", file("perceptron-1"));
        long before = nativeMegabytes();

        modules.load("m", file("large"));
        try (Tensor kept = (Tensor) call("m", "main", input())) {
            long loaded = nativeMegabytes();
            modules.load("m", file("perceptron-1"));

            assertThat(loaded - before).isBetween(12L, 30L);
            assertThat(loaded - nativeMegabytes()).isGreaterThan(12);
            assertThat(mapped("large.so")).isEmpty();
            assertThat(kept.toFloats()).containsExactly(answer("large"));
        }
    }

    @Test
    void aModelThatWouldFailItsCallersIsRefused() throws Exception {
        modules.load("m", file("perceptron-1"));
        modules.load("d", file("dynamic"));
        try (KernelModule module = modules.module("m");
                KernelModule dynamic = modules.module("d");
                KernelFunction main = module.function("main");
                KernelFunction _ = dynamic.function("flatten")) {
            assertThat(refusal(() -> modules.load("d", file("perceptron-1"))).message())
                    .contains("lacks flatten");
            assertThat(refusal(() -> modules.load("m", file("dynamic"))).message())
                    .contains("changes main");
            assertThat(refusal(() -> modules.load("m", file("calls-back"))).message())
                    .contains("test.visit");

            modules.load("m", file("any-batch"));

            assertThat(refusal(() -> modules.load("m", file("perceptron-1"))).message())
                    .contains("from x: float32[batch,16] to x: float32[2,16]");
            assertThat(floats(main.call(input()))).containsExactly(answer("any-batch"));
        }
    }

    @Test
    void callersBeyondThePoolWaitTheirTurn() throws Exception {
        Semaphore inside = new Semaphore(0);
        Semaphore leave = new Semaphore(0);
        modules.registerGlobal("test.visit", given -> {
            inside.release();
            leave.acquireUninterruptibly();
            return given[0];
        });
        try {
            modules.load("m", file("calls-back"));
            List<Background<Object>> calls = new ArrayList<>();
            for (long i = 0; i < INSTANCES; i++) {
                long own = i;
                calls.add(Background.call(() -> call("m", "main", own)));
            }
            inside.acquire(INSTANCES);
            calls.add(Background.call(() -> call("m", "main", INSTANCES)).inside("MachinePool"));
            await(() -> calls.getLast().thread().getState() == Thread.State.WAITING);

            assertThat(inside.availablePermits()).isZero();
            leave.release(calls.size());
            for (int i = 0; i < calls.size(); i++) {
                assertThat(calls.get(i).result()).isEqualTo((long) i);
            }
        } finally {
            modules.removeGlobal("test.visit");
        }
    }

    @Test
    void aModelThatCallsItselfFailsOnceThePoolIsUsedUp() {
        modules.registerGlobal(
                "test.visit", given -> (Long) given[0] == 0 ? "end" : call("m", "main", (Long) given[0] - 1));
        try {
            modules.load("m", file("calls-back"));

            assertThat(call("m", "main", INSTANCES - 1)).isEqualTo("end");
            assertThatThrownBy(() -> call("m", "main", INSTANCES)).hasMessageContaining("backplane.modules.instances");
        } finally {
            modules.removeGlobal("test.visit");
        }
    }

    @Test
    void theNumberOfThreadsFollowsAReload() throws Exception {
        modules.load("m", file("parallel"));
        Example example = examples("parallel").getFirst();

        // More than any other test has left in the pool.
        int tasks = Runtime.getRuntime().availableProcessors() + 60;
        withSetting("threads", "" + tasks, () -> {
            assertThat(floats(call("m", "main", example.arguments()))).containsExactly(answer("parallel"));
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> thread.getName().contains("kernel task"))
                    .hasSizeGreaterThan(Runtime.getRuntime().availableProcessors());
        });
    }

    @Test
    void theDeviceIsChosenByNameAndMustSuitTheModel() throws Exception {
        withSetting("device", "CUDA:1, wrong = cuda:0 ,chosen=CPU,", () -> {
            assertThat(modules.load("chosen", file("perceptron-1")).device()).contains(TensorDevice.CPU);
            assertThat(modules.load("other", file("perceptron-1")).device()).contains(TensorDevice.CPU);
            assertThat(refusal(() -> modules.load("wrong", file("perceptron-1")))
                            .message())
                    .contains("puts wrong on cuda:0");
        });
        assertThat(refusal(() -> {
                            System.setProperty("backplane.modules.device", "tpu");
                            try {
                                container.resolver().reload("modules");
                            } finally {
                                System.clearProperty("backplane.modules.device");
                            }
                        })
                        .fix())
                .contains("cpu or cuda:N");
    }

    @Test
    void theStepsByHandStillWork() throws Exception {
        modules.load("runtime", Needs.wheel("apache-tvm").resolve("tvm/lib/libtvm_runtime.so"));
        modules.load("m", file("perceptron-1"));

        try (KernelObject machine = (KernelObject) call("m", "vm_load_executable");
                KernelFunction find =
                        modules.findGlobal("ffi.ModuleGetFunction").orElseThrow();
                KernelFunction initialise = (KernelFunction) find.call(machine, "vm_initialization", false);
                KernelFunction main = (KernelFunction) find.call(machine, "main", false)) {
            initialise.call(1, 0, 2);

            assertThat(floats(main.call(input()))).containsExactly(answer("perceptron-1"));
        }
    }

    @Test
    void theShellCallsADeployedModelFromTheStart() throws Exception {
        Path deploy = Files.createDirectories(folder.resolve("deploy"));
        Files.copy(file("dynamic"), deploy.resolve("pair.so"));
        Launch launch = new Launch(folder.resolve("shell"));

        List<JsonNode> json = launch.run(
                        "-Dbackplane.library.path=" + runtimes(),
                        "-Dbackplane.deploy=" + deploy,
                        "-Dbackplane.etc=" + Files.createDirectories(folder.resolve("etc")),
                        "-c",
                        "module:call --json pair main 'f32[1,4]:1,2,3,4' 'f32[1,4]:1,1,1,1'; module:info --json pair")
                .json();

        assertThat(json.get(0).get("result")).hasToString("[\"f32[1,4]:2,3,4,5\",\"f32[1]:10\"]");
        assertThat(json.get(1).at("/parameters/main/1")).hasToString("{\"name\":\"right\",\"type\":\"float32[n,4]\"}");
    }
}
