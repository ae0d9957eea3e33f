package org.backplane.benchmarks.scale;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Table;

/** Figures at several counts, and how much each has grown from the first count to the last. */
final class Growth {
    /** What counts as flat while the count grows a hundredfold. */
    private static final double FLAT = 1.5;

    private record Point(double shown, double compared) {}

    private final List<Object> heading = new ArrayList<>();
    private final Map<String, List<Point>> figures = new LinkedHashMap<>();
    private final Set<String> judged = new HashSet<>();

    Growth(String what, List<Integer> counts) {
        heading.add(what);
        heading.addAll(counts);
        heading.addAll(List.of("growth", "goal"));
    }

    /** Adds a time. Its growth is that of its ratio to a yardstick that took turns with it, whatever the core's speed. */
    void time(String figure, Samples times, Samples yardstick) {
        judged.add(figure);
        add(figure, times.median(), times.over(yardstick).median());
    }

    /** Adds a figure that must stay flat. */
    void flat(String figure, double value) {
        judged.add(figure);
        add(figure, value, value);
    }

    void note(String figure, double value) {
        add(figure, value, value);
    }

    private void add(String figure, double shown, double compared) {
        figures.computeIfAbsent(figure, _ -> new ArrayList<>()).add(new Point(shown, compared));
    }

    void print() {
        Table table = new Table(heading.toArray());
        figures.forEach((figure, points) -> {
            List<Object> row = new ArrayList<>(List.of(figure));
            points.forEach(point -> row.add(point.shown()));
            if (judged.contains(figure)) {
                double growth = points.getLast().compared() / points.getFirst().compared();
                row.addAll(List.of(growth, Table.atMost(FLAT, growth)));
            }
            table.row(row.toArray());
        });
        table.print();
    }
}
