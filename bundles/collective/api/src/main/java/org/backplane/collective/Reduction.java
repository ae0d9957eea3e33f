package org.backplane.collective;

/** How the ranks' elements are combined. Integers wrap around, and the order of floating-point steps is the backend's. */
public enum Reduction {
    SUM,
    PRODUCT,
    MAX,
    MIN,

    /** The sum, divided by the number of ranks. An integer is rounded towards zero. */
    AVERAGE
}
