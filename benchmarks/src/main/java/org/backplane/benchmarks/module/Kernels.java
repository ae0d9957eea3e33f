package org.backplane.benchmarks.module;

import org.backplane.module.Tensor;

/** The functions of add_tensors.c. */
public interface Kernels {
    void add(Tensor a, Tensor b, Tensor c);

    long first(long value);

    double first(double value, Tensor unused);

    String first(String value);

    long addressOfAdd();

    void work(int steps);
}
