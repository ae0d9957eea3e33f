package org.backplane.benchmarks.adder;

import org.backplane.api.Contract;
import org.backplane.api.LiveObject;

/** The smallest native call there is, so that what is measured is the way to it. */
@Contract
public interface Adder {
    /** A live object with no native state. */
    @LiveObject
    interface Token extends AutoCloseable {
        int add(int a, int b);

        @Override
        void close();
    }

    int add(int a, int b);

    /** Calls the same function as a leaf. */
    int addLeaf(int a, int b);

    /** Computes for a time that is proportional to the steps. */
    void work(int steps);

    Token newToken();
}
