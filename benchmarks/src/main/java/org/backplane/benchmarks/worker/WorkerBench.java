package org.backplane.benchmarks.worker;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.backplane.api.BackplaneException;
import org.backplane.benchmarks.Adders;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Table;
import org.backplane.benchmarks.Turns;
import org.backplane.module.DataType;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;

/** With no argument it measures calls, memory and recovery. With MiniLM's file it runs that in a worker and in process. */
public final class WorkerBench {
    private static final int CALLS = 200;
    private static final int CRASHES = 7;
    private static final long MEBIBYTE = 1 << 20;

    interface Kernels {
        void nothing();

        void touch(Tensor tensor);
    }

    private final Modules modules;
    private final Table results = new Table("figure", "median", "10%-90%", "goal");

    private WorkerBench(Modules modules) {
        this.modules = modules;
    }

    public static void main(String[] arguments) throws Throwable {
        Map<String, String> settings = Map.of("backplane.isolate", "module:isolated");
        try (Container container = new Container(Adders.RUN.resolve("worker-framework"), settings, Modules.class)) {
            container.built("backplane-module-api");
            container.built("backplane-module-tvm-ffi");
            WorkerBench bench = new WorkerBench(container.service(Modules.class));
            if (arguments.length == 0) {
                bench.kernels();
            } else {
                bench.miniLm(Path.of(arguments[0]));
            }
            bench.results.print();
        }
    }

    private KernelModule load(String name, Path file) {
        modules.load(name, file);
        return modules.module(name);
    }

    private void kernels() throws Throwable {
        Path library = CCompiler.compile("isolated.c", Adders.RUN.resolve("kernels/libisolated.so"));
        try (Echo echo = Echo.start();
                KernelModule module = load("isolated", library);
                KernelFunction nothing = module.function("nothing");
                KernelFunction touch = module.function("touch");
                KernelFunction crash = module.function("crash")) {
            noteMemory("idle worker");
            Kernels typed = module.bind(Kernels.class);
            Tensor small = Tensor.allocate(DataType.INT8, 64);
            Tensor shared = Tensor.allocate(DataType.INT8, 64 * MEBIBYTE);
            Tensor staged = Tensor.of(Arena.ofAuto().allocate(MEBIBYTE, 64), DataType.INT8, MEBIBYTE);
            Turns turns = new Turns();
            add(turns, "echo", CALLS, echo::roundTrip);
            add(turns, "empty", CALLS, nothing::call);
            add(turns, "empty, bound", CALLS, typed::nothing);
            add(turns, "64 bytes", CALLS, () -> touch.call(small));
            add(turns, "64 bytes, bound", CALLS, () -> typed.touch(small));
            add(turns, "64 MiB shared", CALLS, () -> touch.call(shared));
            add(turns, "64 MiB shared, bound", CALLS, () -> typed.touch(shared));
            add(turns, "1 MiB staged", 2, () -> touch.call(staged));
            Turns.Costs costs = turns.measure(Duration.ofSeconds(8), Duration.ofSeconds(6));
            costs.print();
            note("empty call / echo", costs.ratio("empty", "echo"), 2);
            note("empty bound call / echo", costs.ratio("empty, bound", "echo"), 2);
            note("64 MiB shared / 64 bytes", costs.ratio("64 MiB shared", "64 bytes"), 1);
            note("the same, bound", costs.ratio("64 MiB shared, bound", "64 bytes, bound"), 1);
            recoveries(crash, nothing);
        }
    }

    private interface Call {
        void run() throws IOException;
    }

    /** A round trip takes microseconds, so one loop for all costs nothing that shows. */
    private static void add(Turns turns, String name, int count, Call call) {
        turns.add(name, count, calls -> {
            for (int i = 0; i < calls; i++) {
                call.run();
            }
        });
    }

    private void recoveries(KernelFunction crash, KernelFunction nothing) {
        Samples millis = Samples.of(DoubleStream.generate(() -> {
                    long start = System.nanoTime();
                    try {
                        crash.call();
                        throw new IllegalStateException("the kernel did not crash");
                    } catch (BackplaneException _) {
                        nothing.call();
                        return (System.nanoTime() - start) / 1e6;
                    }
                })
                .limit(CRASHES));
        results.row("ms from a crash to the next answer", millis.median(), millis.spread(), "");
    }

    private void miniLm(Path file) throws Throwable {
        Object[] inputs = {
            Tensor.copyOf(LongStream.range(1000, 1016).toArray(), 1, 16),
            Tensor.copyOf(LongStream.generate(() -> 1).limit(16).toArray(), 1, 16),
            Tensor.allocate(DataType.INT64, 1, 16)
        };
        try (KernelModule isolated = load("isolated", file);
                KernelModule inProcess = load("in-process", file);
                KernelFunction there = isolated.function("main");
                KernelFunction here = inProcess.function("main");
                Tensor first = (Tensor) requireNonNull(there.call(inputs));
                Tensor second = (Tensor) requireNonNull(here.call(inputs))) {
            if (first.data().mismatch(second.data()) >= 0) {
                throw new IllegalStateException("the two answers differ");
            }
            Turns turns = new Turns();
            add(turns, "in a worker", 1, () -> ((Tensor) requireNonNull(there.call(inputs))).close());
            add(turns, "in process", 1, () -> ((Tensor) requireNonNull(here.call(inputs))).close());
            Turns.Costs costs = turns.measure(Duration.ofSeconds(4), Duration.ofSeconds(20));
            costs.print();
            note("MiniLM in a worker / in process", costs.ratio("in a worker", "in process"), 1.05);
            noteMemory("MiniLM's worker");
        }
    }

    private void note(String name, Samples ratio, double goal) {
        results.row(name, ratio.median(), ratio.spread(), Table.atMost(goal, ratio.median()));
    }

    private void noteMemory(String name) throws IOException {
        long pid = modules.status("isolated").generations().getLast().pid().orElseThrow();
        for (String line : Files.readAllLines(Path.of("/proc/" + pid + "/status"))) {
            if (line.startsWith("VmRSS:") || line.startsWith("RssAnon:")) {
                String kind = line.startsWith("VmRSS:") ? ", resident MiB" : ", of those not from files";
                results.row(name + kind, Long.parseLong(line.replaceAll("\\D", "")) / 1024.0, "", "");
            }
        }
    }
}
