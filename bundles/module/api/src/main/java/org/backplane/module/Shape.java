package org.backplane.module;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A list of extents. It is immutable. */
public final class Shape {
    private final long[] extents;

    private Shape(long[] extents) {
        this.extents = extents;
    }

    public static Shape of(long... extents) {
        return new Shape(extents.clone());
    }

    public int rank() {
        return extents.length;
    }

    public long get(int axis) {
        return extents[axis];
    }

    public long[] toArray() {
        return extents.clone();
    }

    /**
     * Returns the product of the extents.
     *
     * @throws ArithmeticException if that is too large for a {@code long}
     */
    public long elements() {
        long elements = 1;
        for (long extent : extents) {
            elements = Math.multiplyExact(elements, extent);
        }
        return elements;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Shape shape && Arrays.equals(extents, shape.extents);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(extents);
    }

    /** Returns a form such as {@code [2,3]}. */
    @Override
    public String toString() {
        return Arrays.toString(extents).replace(" ", "");
    }
}
