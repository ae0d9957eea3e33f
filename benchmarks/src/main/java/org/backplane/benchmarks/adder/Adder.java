package org.backplane.benchmarks.adder;

import org.backplane.api.Contract;

/** The smallest native call there is, so that what is measured is the way to it. */
@Contract
public interface Adder {
    int add(int a, int b);

    /** Calls the same function as a leaf. */
    int addLeaf(int a, int b);
}
