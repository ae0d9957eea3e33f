package com.example.geometry.libm;

import org.backplane.binding.Binding;

/** The part of {@code math.h} that the backend uses. */
@Binding
interface Libm {
    double hypot(double x, double y);
}
