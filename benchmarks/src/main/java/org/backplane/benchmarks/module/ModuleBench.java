package org.backplane.benchmarks.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.backplane.command.Result;
import org.backplane.testkit.CCompiler;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times the calls of {@link ModuleBenchmark} and the Python binding in turns of a few milliseconds, so that each change
 * in a shared host's speed falls on both sides of a ratio. JMH then counts what each call allocates.
 */
public final class ModuleBench {
    private static final int CALLS = 20_000;
    private static final int ROUNDS = 1001;

    private final ModuleBenchmark calls = new ModuleBenchmark();
    private final ModuleBenchmark.Loaded loaded = new ModuleBenchmark.Loaded();
    private final ModuleBenchmark.ByHand byHand = new ModuleBenchmark.ByHand();

    /** Nanoseconds a call. */
    private record Round(double rawFfm, double typed, double dynamic, double python) {}

    private ModuleBench() {}

    public static void main(String[] arguments) throws Throwable {
        CCompiler.compile("add_tensors.c", ModuleBenchmark.library());
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        report(new ModuleBench().measure());
        OptionsBuilder options = new OptionsBuilder();
        options.include(ModuleBenchmark.class.getName())
                .forks(1)
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        for (RunResult result : new Runner(options.build()).run()) {
            System.out.printf(
                    "%s allocates %.2f bytes%n",
                    result.getPrimaryResult().getLabel(),
                    requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                            .getScore());
        }
    }

    /** Returns the second half of the rounds, since the first warms the code up. */
    private List<Round> measure() throws Throwable {
        String script;
        try (InputStream in = requireNonNull(ModuleBench.class.getResourceAsStream("/add_tensors.py"))) {
            script = new String(in.readAllBytes(), UTF_8);
        }
        Process python = new ProcessBuilder(
                        "python3", "-c", script, ModuleBenchmark.library().toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<Round> rounds = new ArrayList<>();
        loaded.start();
        try (PrintWriter ask = new PrintWriter(python.outputWriter(), true);
                BufferedReader answers = python.inputReader()) {
            for (int round = 0; round < 2 * ROUNDS; round++) {
                ask.println(CALLS / 4);
                double inPython = Double.parseDouble(requireNonNull(answers.readLine(), "the Python benchmark failed"));
                rounds.add(new Round(rawFfm(), typed(), dynamic(), inPython));
            }
        } finally {
            loaded.stop();
        }
        byHand.check();
        return rounds.subList(ROUNDS, rounds.size());
    }

    // A loop for each, so that no call site sees two contenders.

    private double rawFfm() throws Throwable {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            calls.rawFfm(byHand);
        }
        return (double) (System.nanoTime() - start) / CALLS;
    }

    private double typed() {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            calls.typed(loaded);
        }
        return (double) (System.nanoTime() - start) / CALLS;
    }

    private double dynamic() {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            calls.dynamic(loaded);
        }
        return (double) (System.nanoTime() - start) / CALLS;
    }

    private static void report(List<Round> rounds) {
        System.out.println(Result.table(List.of(
                List.of("", "median", "10%-90%", "goal"),
                row("rawFfm, ns", rounds, Round::rawFfm, ""),
                row("typed, ns", rounds, Round::typed, ""),
                row("dynamic, ns", rounds, Round::dynamic, ""),
                row("python, ns", rounds, Round::python, ""),
                row("typed / rawFfm", rounds, round -> round.typed() / round.rawFfm(), "at most 3"),
                row("python / typed", rounds, round -> round.python() / round.typed(), "at least 10"),
                row("python / dynamic", rounds, round -> round.python() / round.dynamic(), "at least 3"))));
    }

    private static List<String> row(String name, List<Round> rounds, ToDoubleFunction<Round> figure, String goal) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return List.of(
                name,
                "%.2f".formatted(sorted[ROUNDS / 2]),
                "%.2f-%.2f".formatted(sorted[ROUNDS / 10], sorted[ROUNDS - ROUNDS / 10]),
                goal);
    }
}
