package org.backplane.benchmarks.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.time.Duration;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Table;
import org.backplane.benchmarks.Turns;

/** Runs JMH as the arguments say, or with none the calls of {@link ModuleBenchmark} and the Python binding in turns. */
public final class ModuleBench {
    private static final int CALLS = 20_000;

    private ModuleBench() {}

    public static void main(String[] arguments) throws Throwable {
        LoadedKernels.compile(LoadedKernels.LIBRARY);
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        Turns.Costs costs = measure();
        costs.print();
        Table table = new Table("ratio", "median", "10%-90%", "goal");
        Samples overFfm = costs.ratio("typed", "rawFfm");
        table.row("typed / rawFfm", overFfm.median(), overFfm.spread(), Table.atMost(3, overFfm.median()));
        Samples typed = costs.ratio("python", "typed");
        table.row("python / typed", typed.median(), typed.spread(), Table.atLeast(10, typed.median()));
        Samples dynamic = costs.ratio("python", "dynamic");
        table.row("python / dynamic", dynamic.median(), dynamic.spread(), Table.atLeast(3, dynamic.median()));
        table.print();
    }

    private static Turns.Costs measure() throws Throwable {
        ModuleBenchmark call = new ModuleBenchmark();
        Turns turns = new Turns();
        turns.add("rawFfm", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.rawFfm();
            }
        });
        turns.add("typed", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.typed();
            }
        });
        turns.add("dynamic", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.dynamic();
            }
        });
        Process python = startPython();
        call.start();
        try (PrintWriter ask = new PrintWriter(python.outputWriter(), true);
                BufferedReader answers = python.inputReader()) {
            turns.addSelfTimed("python", () -> {
                ask.println(CALLS / 4);
                return Double.parseDouble(requireNonNull(answers.readLine(), "the Python benchmark failed"));
            });
            Turns.Costs costs = turns.measure(Duration.ofSeconds(10), Duration.ofSeconds(5));
            ByHand.check();
            return costs;
        } finally {
            call.stop();
        }
    }

    private static Process startPython() throws IOException {
        try (InputStream in = requireNonNull(ModuleBench.class.getResourceAsStream("/add_tensors.py"))) {
            String script = new String(in.readAllBytes(), UTF_8);
            return new ProcessBuilder("python3", "-c", script, LoadedKernels.LIBRARY.toString())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        }
    }
}
