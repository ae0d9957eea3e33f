package org.backplane.benchmarks;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import org.backplane.benchmarks.adder.Adder;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Compiles the library and runs JMH as the arguments say, or with none the run that the documented figures come from. */
public final class Bench {
    private record Goal(String benchmark, String rival, double most) {}

    private static final List<Goal> GOALS =
            List.of(new Goal("backplane", "rawFfm", 1.3), new Goal("backplaneLeaf", "jni", 0.75));
    private static final List<Goal> GOALS_IN_TURNS = List.of(
            new Goal("backplaneLeaf", "rawFfmLeaf", 1.3),
            new Goal("backplaneLiveObject", "rawFfm", 1.8),
            new Goal("makeAndClose", "rawFfm", 15));
    private static final int CALLS = 10_000;

    private Bench() {}

    public static void main(String[] arguments) throws Throwable {
        Adders.compile(Adders.LIBRARY);
        if (arguments.length > 0) {
            org.openjdk.jmh.Main.main(arguments);
            return;
        }
        RunningFramework framework = new RunningFramework();
        framework.start();
        Turns.Costs costs;
        try (Adder.Token token = framework.adder.newToken()) {
            costs = everyWay(framework, token).measure(Duration.ofSeconds(6), Duration.ofSeconds(4));
        } finally {
            framework.stop();
        }
        costs.print();
        Table ratios = new Table("ratio", "threads", "bundle", "median", "10%-90%", "goal");
        addRatios(ratios, 1);
        addRatios(ratios, 2);
        for (Goal goal : GOALS_IN_TURNS) {
            addRow(ratios, goal, 1, "fresh", costs.ratio(goal.benchmark(), goal.rival()));
        }
        ratios.print();
    }

    /** The JIT compiler cannot drop a native call, so these need no sink for their results. */
    private static Turns everyWay(RunningFramework framework, Adder.Token token) {
        CallBenchmark call = new CallBenchmark();
        Turns turns = new Turns();
        turns.add("backplane", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.backplane(framework);
            }
        });
        turns.add("backplaneLeaf", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.backplaneLeaf(framework);
            }
        });
        turns.add("backplaneAnother", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.backplaneAnother(framework);
            }
        });
        turns.add("backplaneLiveObject", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                token.add(i, 1);
            }
        });
        turns.add("rawFfm", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.rawFfm();
            }
        });
        turns.add("rawFfmLeaf", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.rawFfmLeaf();
            }
        });
        turns.add("sharedArenaFfm", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.sharedArenaFfm();
            }
        });
        turns.add("jni", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.jni();
            }
        });
        turns.add("jnr", CALLS, calls -> {
            for (int i = 0; i < calls; i++) {
                call.jnr();
            }
        });
        turns.add("jna", CALLS / 10, calls -> {
            for (int i = 0; i < calls; i++) {
                call.jna();
            }
        });
        turns.add("makeAndClose", CALLS / 10, calls -> {
            for (int i = 0; i < calls; i++) {
                call.makeAndClose(framework);
            }
        });
        return turns;
    }

    private static void addRatios(Table table, int threads) throws RunnerException {
        Options options = new OptionsBuilder()
                .include(PairedCallBenchmark.class.getName())
                .threads(threads)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build();
        for (RunResult run : new Runner(options).run()) {
            for (Goal goal : GOALS) {
                Samples ratios = Samples.of(run.getBenchmarkResults().stream()
                        .flatMap(fork -> fork.getIterationResults().stream())
                        .mapToDouble(
                                iteration -> counter(iteration, goal.benchmark()) / counter(iteration, goal.rival())));
                addRow(table, goal, threads, run.getPrimaryResult().getLabel(), ratios);
            }
        }
    }

    private static void addRow(Table table, Goal goal, int threads, String bundle, Samples ratios) {
        table.row(
                goal.benchmark() + " / " + goal.rival(),
                threads,
                bundle,
                ratios.median(),
                ratios.spread(),
                Table.atMost(goal.most(), ratios.median()));
    }

    private static double counter(IterationResult iteration, String name) {
        return requireNonNull(iteration.getSecondaryResults().get(name)).getScore();
    }
}
