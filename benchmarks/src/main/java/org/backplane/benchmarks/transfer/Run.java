package org.backplane.benchmarks.transfer;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** One run of every workload on one transport. */
record Run(Map<Workload, Times> times) {
    /** The mean microseconds of one write, so that pauses count. */
    record Times(double java, double python) {
        double javasSpeed() {
            return python / java;
        }
    }

    Times of(Workload workload) {
        return requireNonNull(times.get(workload));
    }

    /** Returns what a block costs Java in a long batch, as a multiple of its cost in a short one. */
    double growth() {
        return javaPerBlock(Workload.LONG_BATCH) / javaPerBlock(Workload.SHORT_BATCH);
    }

    private double javaPerBlock(Workload workload) {
        return of(workload).java() / workload.blocks();
    }
}
