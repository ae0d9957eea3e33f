package com.example.geometry;

import org.backplane.api.Contract;

/** The contract. */
@Contract
public interface Geometry {
    /** Returns the length of the hypotenuse. */
    double hypot(double a, double b);
}
