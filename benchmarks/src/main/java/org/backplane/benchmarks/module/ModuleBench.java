package org.backplane.benchmarks.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.backplane.command.Result;
import org.backplane.testkit.CCompiler;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link ModuleBenchmark} and the Python binding in turns, so that a busy minute falls on both sides of a ratio. */
public final class ModuleBench {
    private static final int ROUNDS = Integer.getInteger("bench.rounds", 5);

    private ModuleBench() {}

    public static void main(String[] arguments) throws Exception {
        CCompiler.compile("add_tensors.c", ModuleBenchmark.library());
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        Map<String, List<Double>> times = new TreeMap<>();
        Map<String, Double> bytes = new TreeMap<>();
        for (int round = 1; round <= ROUNDS; round++) {
            System.err.println("round " + round + " of " + ROUNDS);
            OptionsBuilder options = new OptionsBuilder();
            options.include(ModuleBenchmark.class.getName())
                    .forks(1)
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT);
            for (RunResult result : new Runner(options.build()).run()) {
                String name = result.getPrimaryResult().getLabel();
                times.computeIfAbsent(name, _ -> new ArrayList<>())
                        .add(result.getPrimaryResult().getScore());
                bytes.merge(
                        name,
                        requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                                .getScore(),
                        Math::max);
            }
            times.computeIfAbsent("python", _ -> new ArrayList<>()).add(python());
        }
        report(times, bytes);
    }

    private static double python() throws IOException, InterruptedException {
        Process python = new ProcessBuilder(
                        "python3", "-", ModuleBenchmark.library().toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (InputStream script = requireNonNull(ModuleBench.class.getResourceAsStream("/add_tensors.py"));
                OutputStream in = python.getOutputStream()) {
            script.transferTo(in);
        }
        String output = new String(python.getInputStream().readAllBytes(), UTF_8);
        if (python.waitFor() != 0) {
            throw new IOException("the Python benchmark failed");
        }
        return Double.parseDouble(output);
    }

    private static void report(Map<String, List<Double>> times, Map<String, Double> bytes) {
        times.values().forEach(each -> each.sort(null));
        ToDoubleFunction<String> median =
                name -> requireNonNull(times.get(name)).get(ROUNDS / 2);
        List<List<String>> rows = new ArrayList<>(List.of(List.of("call", "median ns", "range", "bytes")));
        times.forEach((name, all) -> rows.add(List.of(
                name,
                "%.1f".formatted(median.applyAsDouble(name)),
                "%.1f-%.1f".formatted(all.getFirst(), all.getLast()),
                bytes.containsKey(name) ? "%.2f".formatted(bytes.get(name)) : "")));
        System.out.println(Result.table(rows));
        double typed = median.applyAsDouble("typed");
        double python = median.applyAsDouble("python");
        goal("typed / rawFfm", typed / median.applyAsDouble("rawFfm"), true, 3);
        goal("python / typed", python / typed, false, 10);
        goal("python / dynamic", python / median.applyAsDouble("dynamic"), false, 3);
    }

    private static void goal(String name, double ratio, boolean atMost, int limit) {
        boolean met = atMost ? ratio <= limit : ratio >= limit;
        System.out.printf(
                "%s = %.2f (at %s %d: %s)%n", name, ratio, atMost ? "most" : "least", limit, met ? "met" : "MISSED");
    }
}
