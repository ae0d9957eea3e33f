package org.backplane.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.backplane.command.Result;
import org.backplane.testkit.CCompiler;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Compiles the library and runs JMH: as the arguments say, or with none the run that the documented ratios come from. */
public final class Bench {
    private record Goal(String benchmark, String rival, double most) {
        String verdict(double ratio) {
            return "%.2f x %s (at most %.2f: %s)".formatted(ratio, rival, most, ratio <= most ? "met" : "MISSED");
        }
    }

    private static final List<Goal> GOALS = List.of(
            new Goal("backplane", "rawFfm", 1.35),
            new Goal("backplaneUpdated", "rawFfm", 1.35),
            new Goal("backplaneLeaf", "jni", 0.75),
            new Goal("backplaneLeafUpdated", "jni", 0.75));

    private static final int ROUNDS = 5;

    private Bench() {}

    public static void main(String[] arguments) throws Exception {
        Path include = Path.of(System.getProperty("java.home"), "include");
        CCompiler.compile("add.c", Rivals.library(), "-I" + include, "-I" + include.resolve("linux"));
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        System.out.println(report(1, measure(1)));
        System.out.println(report(2, measure(2)));
    }

    /**
     * Runs one fork of every benchmark in each round. JMH would run all forks of one benchmark in a row, and then a
     * minute in which a shared host is busy falls on one side of a ratio.
     */
    private static Map<String, List<RunResult>> measure(int threads) throws RunnerException {
        Map<String, List<RunResult>> results = new TreeMap<>();
        for (int round = 1; round <= ROUNDS; round++) {
            System.err.println(threads + " thread(s), round " + round + " of " + ROUNDS);
            Options options = new OptionsBuilder()
                    .include(CallBenchmark.class.getName())
                    .threads(threads)
                    .forks(1)
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build();
            for (RunResult result : new Runner(options).run()) {
                results.computeIfAbsent(result.getPrimaryResult().getLabel(), _ -> new ArrayList<>())
                        .add(result);
            }
        }
        return results;
    }

    private static String report(int threads, Map<String, List<RunResult>> results) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(threads + " thread(s)", "median ns", "range", "bytes", "ratio"));
        results.forEach((name, forks) -> {
            double[] times = times(forks);
            double bytes = forks.stream()
                    .mapToDouble(
                            fork -> requireNonNull(fork.getSecondaryResults().get("gc.alloc.rate.norm"))
                                    .getScore())
                    .max()
                    .orElseThrow();
            String verdict = GOALS.stream()
                    .filter(goal -> goal.benchmark().equals(name))
                    .map(goal -> goal.verdict(median(times) / median(times(requireNonNull(results.get(goal.rival()))))))
                    .collect(joining());
            rows.add(List.of(
                    name,
                    "%.1f".formatted(median(times)),
                    "%.1f-%.1f".formatted(times[0], times[times.length - 1]),
                    "%.2f".formatted(bytes),
                    verdict));
        });
        return Result.table(rows) + "\n";
    }

    private static double[] times(List<RunResult> forks) {
        return forks.stream()
                .mapToDouble(fork -> fork.getPrimaryResult().getScore())
                .sorted()
                .toArray();
    }

    private static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
