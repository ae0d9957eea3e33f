package org.backplane.benchmarks.transfer;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.backplane.command.Result;

/** The medians of the runs, and whether they meet the goals. */
final class Report {
    private static final Map<Workload, Double> LEAST_SPEED = Map.of(Workload.SMALL, 1.0, Workload.LARGE, 0.9);

    /** Linear cost gives 1, and quadratic cost 10. */
    private static final double MOST_GROWTH = 1.2;

    private final List<List<String>> rows = new ArrayList<>(
            List.of(List.of("", "one write of", "Java, us", "Python, us", "Python / Java", "single runs", "goal")));
    private boolean metAll = true;

    void add(String transport, List<Run> runs) {
        for (Workload workload : Workload.ALL) {
            double[] speeds = sorted(runs, run -> run.of(workload).javasSpeed());
            Double least = LEAST_SPEED.get(workload);
            rows.add(List.of(
                    transport,
                    workload.name(),
                    format("%.1f", median(sorted(runs, run -> run.of(workload).java()))),
                    format("%.1f", median(sorted(runs, run -> run.of(workload).python()))),
                    format("%.3f", median(speeds)),
                    range(speeds),
                    least == null ? "" : verdict("at least " + least, median(speeds) >= least)));
        }
        double[] growth = sorted(runs, Run::growth);
        rows.add(List.of(
                transport,
                "a block: 10,000 / 1,000",
                format("%.2f", median(growth)),
                "",
                "",
                range(growth),
                verdict("at most " + MOST_GROWTH, median(growth) <= MOST_GROWTH)));
    }

    boolean metAll() {
        return metAll;
    }

    private String verdict(String goal, boolean met) {
        metAll &= met;
        return goal + (met ? ": met" : ": MISSED");
    }

    private static double[] sorted(List<Run> runs, ToDoubleFunction<Run> figure) {
        return runs.stream().mapToDouble(figure).sorted().toArray();
    }

    private static double median(double[] sorted) {
        return sorted[sorted.length / 2];
    }

    private static String range(double[] sorted) {
        return format("%.2f", sorted[0]) + "-" + format("%.2f", sorted[sorted.length - 1]);
    }

    private static String format(String pattern, double figure) {
        return String.format(Locale.ROOT, pattern, figure);
    }

    @Override
    public String toString() {
        return Result.table(rows);
    }
}
