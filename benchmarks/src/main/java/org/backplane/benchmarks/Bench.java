package org.backplane.benchmarks;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.command.Result;
import org.backplane.testkit.CCompiler;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Compiles the library and runs JMH: as the arguments say, or with none the run that the documented figures come from. */
public final class Bench {
    private record Goal(String benchmark, String rival, double most) {}

    private static final List<Goal> GOALS =
            List.of(new Goal("backplane", "rawFfm", 1.35), new Goal("backplaneLeaf", "jni", 0.75));

    private Bench() {}

    public static void main(String[] arguments) throws Exception {
        Path include = Path.of(System.getProperty("java.home"), "include");
        CCompiler.compile("add.c", Rivals.library(), "-I" + include, "-I" + include.resolve("linux"));
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        for (int threads = 1; threads <= 2; threads++) {
            System.out.println(ratios(threads) + "\n");
            System.out.println(times(threads) + "\n");
        }
    }

    private static ChainedOptionsBuilder options(Class<?> benchmarks, int threads) {
        return new OptionsBuilder()
                .include(benchmarks.getName())
                .threads(threads)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
    }

    private static String ratios(int threads) throws RunnerException {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(threads + " thread(s), in turns", "bundle", "median", "range", "goal"));
        for (RunResult run :
                new Runner(options(PairedCallBenchmark.class, threads).build()).run()) {
            for (Goal goal : GOALS) {
                double[] ratios = run.getBenchmarkResults().stream()
                        .flatMap(fork -> fork.getIterationResults().stream())
                        .mapToDouble(
                                iteration -> counter(iteration, goal.benchmark()) / counter(iteration, goal.rival()))
                        .sorted()
                        .toArray();
                double median = (ratios[(ratios.length - 1) / 2] + ratios[ratios.length / 2]) / 2;
                rows.add(List.of(
                        goal.benchmark() + " / " + goal.rival(),
                        run.getPrimaryResult().getLabel(),
                        "%.2f".formatted(median),
                        "%.2f-%.2f".formatted(ratios[0], ratios[ratios.length - 1]),
                        "at most %.2f: %s".formatted(goal.most(), median <= goal.most() ? "met" : "MISSED")));
            }
        }
        return Result.table(rows);
    }

    private static double counter(IterationResult iteration, String name) {
        return requireNonNull(iteration.getSecondaryResults().get(name)).getScore();
    }

    private static String times(int threads) throws RunnerException {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(threads + " thread(s), a fork each", "ns", "bytes"));
        Options options = options(CallBenchmark.class, threads)
                .forks(1)
                .addProfiler(GCProfiler.class)
                .build();
        for (RunResult run : new Runner(options).run()) {
            rows.add(List.of(
                    run.getPrimaryResult().getLabel(),
                    "%.1f".formatted(run.getPrimaryResult().getScore()),
                    "%.2f"
                            .formatted(requireNonNull(run.getSecondaryResults().get("gc.alloc.rate.norm"))
                                    .getScore())));
        }
        return Result.table(rows);
    }
}
