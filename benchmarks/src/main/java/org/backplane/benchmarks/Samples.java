package org.backplane.benchmarks;

import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Measurements of one figure, in the order in which they were taken. */
public final class Samples {
    private final double[] values;

    private Samples(double[] values) {
        this.values = values;
    }

    public static Samples of(DoubleStream values) {
        return new Samples(values.toArray());
    }

    /** Divides each by the one that was taken beside it. */
    public Samples over(Samples other) {
        return of(IntStream.range(0, values.length).mapToDouble(i -> values[i] / other.values[i]));
    }

    public double median() {
        return quantile(0.5);
    }

    public double quantile(double share) {
        double[] sorted = values.clone();
        Arrays.sort(sorted);
        return sorted[(int) Math.round(share * (sorted.length - 1))];
    }

    /** Returns the range that leaves out the lowest and the highest tenth. */
    public String spread() {
        return Table.number(quantile(0.1)) + "-" + Table.number(quantile(0.9));
    }
}
