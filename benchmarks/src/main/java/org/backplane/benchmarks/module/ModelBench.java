package org.backplane.benchmarks.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.backplane.benchmarks.Adders;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Table;
import org.backplane.benchmarks.Turns;
import org.backplane.module.DataType;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
import org.backplane.testkit.Container;

/**
 * Whole models, in turns with Python on the same files. With no argument it runs the perceptron and the copies, and
 * otherwise MiniLM from a file, with a number of callers.
 */
public final class ModelBench {
    private static final int CALLS = 500;
    private static final int IDLE_THREADS = 200;
    private static final int WARM_UP_TURNS = 1600;
    private static final Duration WARM_UP = Duration.ofSeconds(1);
    private static final Duration TIME = Duration.ofSeconds(3);

    /** Keeps the JIT compiler from dropping a copy. */
    @SuppressWarnings("unused")
    private static float[] sink = {};

    interface Perceptron {
        Tensor main(Tensor x);
    }

    interface Encoder {
        Tensor main(Tensor inputIds, Tensor attentionMask, Tensor tokenTypeIds);
    }

    private final Modules modules;
    private final Table ratios = new Table("ratio", "median", "10%-90%", "goal");

    private ModelBench(Modules modules) {
        this.modules = modules;
    }

    public static void main(String[] arguments) throws Throwable {
        Map<String, String> settings = Map.of("backplane.library.path", requireNonNull(System.getenv("PYTHONPATH")));
        try (Container container = new Container(Adders.RUN.resolve("model-framework"), settings, Modules.class)) {
            container.built("backplane-module-api");
            container.built("backplane-module-tvm-ffi");
            ModelBench bench = new ModelBench(container.service(Modules.class));
            if (arguments.length == 0) {
                bench.perceptron();
                bench.copies();
            } else {
                bench.miniLm(Path.of(arguments[0]), Integer.parseInt(arguments[1]));
            }
            bench.ratios.print();
        }
    }

    private void perceptron() throws Throwable {
        Path file = Files.createDirectories(Adders.RUN).resolve("perceptron.so");
        float[] values = new float[32];
        IntStream.range(0, values.length).forEach(i -> values[i] = i);
        Tensor x = Tensor.copyOf(values, 2, 16);
        try (PythonModel python = new PythonModel("perceptron", file);
                KernelModule module = load(file)) {
            Perceptron model = module.bind(Perceptron.class);
            python.requireSame(model.main(x));
            Turns turns = new Turns();
            Turns.Loop loop = calls -> {
                for (int i = 0; i < calls; i++) {
                    model.main(x).close();
                }
            };
            // A count and no time, since on a busy host the JIT compiler is as slow as the calls.
            for (int turn = 0; turn < WARM_UP_TURNS; turn++) {
                loop.run(CALLS);
            }
            turns.add("perceptron", CALLS, loop);
            turns.addSelfTimed("python", () -> python.time(1, CALLS));
            report("perceptron / python", turns.measure(WARM_UP, TIME), 1);

            Semaphore end = new Semaphore(0);
            IntStream.range(0, IDLE_THREADS)
                    .forEach(_ -> Thread.ofPlatform().daemon().start(end::acquireUninterruptibly));
            report("the same, with " + IDLE_THREADS + " threads alive", turns.measure(WARM_UP, TIME), 1);
            end.release(IDLE_THREADS);
        }
    }

    private void copies() throws Throwable {
        for (int count : new int[] {384, 1 << 20}) {
            Tensor tensor = Tensor.allocate(DataType.FLOAT32, count);
            MemorySegment memory = tensor.data();
            int perTurn = Math.max(1, 2_000_000 / count);
            Turns turns = new Turns();
            turns.add("toFloats", perTurn, calls -> {
                for (int i = 0; i < calls; i++) {
                    sink = tensor.toFloats();
                }
            });
            turns.add("plain copy", perTurn, calls -> {
                for (int i = 0; i < calls; i++) {
                    sink = memory.toArray(JAVA_FLOAT);
                }
            });
            report(
                    "toFloats / plain copy, " + count + " floats",
                    turns.measure(Duration.ofSeconds(2), Duration.ofSeconds(2)),
                    1.5);
        }
    }

    private void miniLm(Path file, int callers) throws Throwable {
        Tensor ids = Tensor.copyOf(LongStream.range(1000, 1016).toArray(), 1, 16);
        Tensor mask = Tensor.copyOf(LongStream.generate(() -> 1).limit(16).toArray(), 1, 16);
        Tensor types = Tensor.allocate(DataType.INT64, 1, 16);
        try (PythonModel python = new PythonModel("minilm", file);
                KernelModule module = load(file);
                ExecutorService threads = Executors.newFixedThreadPool(callers)) {
            Encoder model = module.bind(Encoder.class);
            python.requireSame(model.main(ids, mask, types));
            Callable<Object> call =
                    Executors.callable(() -> model.main(ids, mask, types).close());
            Turns turns = new Turns();
            turns.add("minilm", callers, _ -> {
                for (Future<?> done : threads.invokeAll(Collections.nCopies(callers, call))) {
                    done.get();
                }
            });
            turns.addSelfTimed("python", () -> python.time(callers, 1));
            report(
                    "minilm / python, callers: " + callers,
                    turns.measure(TIME, Duration.ofSeconds(25)),
                    callers == 1 ? 1.03 : 1);
        }
    }

    private KernelModule load(Path file) {
        modules.load("model", file);
        return modules.module("model");
    }

    /** Prints the costs, and notes the ratio of the first contender's time to the second's. */
    private void report(String name, Turns.Costs costs, double goal) {
        costs.print();
        List<String> contenders = List.copyOf(costs.all().keySet());
        Samples ratio = costs.ratio(contenders.get(0), contenders.get(1));
        ratios.row(
                name,
                String.format(Locale.ROOT, "%.3f", ratio.median()),
                ratio.spread(),
                Table.atMost(goal, ratio.median()));
    }
}
