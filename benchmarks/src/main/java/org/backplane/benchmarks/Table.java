package org.backplane.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.backplane.command.Result;

/** What a benchmark prints: its figures, and each ratio beside its goal. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    public Table(Object... heading) {
        row(heading);
    }

    public static String number(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 1000 ? "%.1f" : "%.0f", value);
    }

    public static String atMost(double limit, double value) {
        return "at most " + number(limit) + (value <= limit ? ": met" : ": MISSED");
    }

    public static String atLeast(double limit, double value) {
        return "at least " + number(limit) + (value >= limit ? ": met" : ": MISSED");
    }

    public void row(Object... cells) {
        rows.add(Stream.of(cells)
                .map(cell -> cell instanceof Double value ? number(value) : cell.toString())
                .toList());
    }

    public void print() {
        System.out.println(Result.table(rows) + "\n");
    }
}
