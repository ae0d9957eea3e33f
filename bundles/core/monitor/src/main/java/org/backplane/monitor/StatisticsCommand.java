package org.backplane.monitor;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;

/** {@code backend:stats}. */
record StatisticsCommand(Statistics statistics) implements Command {
    private static final String ON = "--on";
    private static final String OFF = "--off";
    private static final String RESET = "--reset";

    /** In a shell with roles, a viewer may look and may not use the options. */
    static final Map<String, Object> SERVICE_PROPERTIES =
            Map.of("backplane.command.admin.options", List.of(ON, OFF, RESET));

    @Override
    public Usage usage() {
        return new Usage(
                "backend:stats",
                "Show the calls, failures and latencies of each backend's method and module's function",
                List.of(
                        new Usage.Option(ON, "", "begin to count and time calls"),
                        new Usage.Option(OFF, "", "stop that, and keep the figures"),
                        new Usage.Option(RESET, "", "set the figures to zero")),
                List.of());
    }

    @Override
    public Role role() {
        return Role.VIEWER;
    }

    @Override
    public Result run(Arguments arguments) {
        boolean on = arguments.find(ON).isPresent();
        boolean off = arguments.find(OFF).isPresent();
        if (on && off) {
            throw new IllegalArgumentException("give " + ON + " or " + OFF + ", and not both");
        }
        if (on || off) {
            statistics.setOn(on);
        }
        if (arguments.find(RESET).isPresent()) {
            statistics.reset();
        }
        List<MethodStatistics.Summary> summaries = statistics.summaries();
        return new Result(summaries, text(summaries));
    }

    private String text(List<MethodStatistics.Summary> summaries) {
        String off = "statistics are off; backend:stats " + ON + " switches them on";
        if (summaries.isEmpty()) {
            return statistics.isOn() ? "statistics are on, and have counted no call yet" : off;
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("TARGET", "METHOD", "CALLS", "FAILURES", "P50", "P99"));
        for (MethodStatistics.Summary each : summaries) {
            rows.add(List.of(
                    each.target(),
                    each.method(),
                    Long.toString(each.calls()),
                    Long.toString(each.failures()),
                    duration(each.p50Nanos()),
                    duration(each.p99Nanos())));
        }
        return Result.table(rows) + (statistics.isOn() ? "" : "\n" + off);
    }

    private static String duration(long nanos) {
        if (nanos < 1000) {
            return nanos + " ns";
        }
        int power = Math.min(3, (int) Math.log10((double) nanos) / 3);
        return String.format(
                Locale.ROOT,
                "%.1f %s",
                (double) nanos / Math.pow(1000, power),
                List.of("us", "ms", "s").get(power - 1));
    }
}
