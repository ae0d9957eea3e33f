package org.backplane.tensor;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;

/**
 * What a tensor is, apart from its memory: the type of its elements, its shape, how they lie, and on which device. Every
 * size of a descriptor that could be constructed fits a {@code long}.
 *
 * @param shape the extent of each axis; a scalar has none
 * @param strides for each axis, the elements from one index to the next; they may be zero or negative
 */
public record TensorDescriptor(ElementType type, List<Long> shape, List<Long> strides, DeviceId device) {
    private static final int MOST_AXES = 64;

    /**
     * Checks a description.
     *
     * @throws IllegalArgumentException if an extent is negative, there are more than 64 axes or not one stride for each,
     *     or the tensor is larger than any memory
     */
    public TensorDescriptor {
        requireNonNull(type, "type");
        requireNonNull(device, "device");
        if (shape.size() > MOST_AXES || strides.size() != shape.size()) {
            throw new IllegalArgumentException("a tensor has at most %d axes and one stride for each, not %d and %d"
                    .formatted(MOST_AXES, shape.size(), strides.size()));
        }
        shape = List.copyOf(shape);
        strides = List.copyOf(strides);
        for (long extent : shape) {
            if (extent < 0) {
                throw new IllegalArgumentException("the shape " + shape + " has a negative extent");
            }
        }
        try {
            span(type, shape, strides);
        } catch (ArithmeticException e) {
            throw tooLarge(shape, e);
        }
    }

    /** Returns a row-major tensor with no gaps, in host memory. */
    public static TensorDescriptor of(ElementType type, long... shape) {
        Long[] strides = new Long[shape.length];
        List<Long> extents = Arrays.stream(shape).boxed().toList();
        long step = 1;
        try {
            for (int axis = shape.length - 1; axis >= 0; axis--) {
                strides[axis] = step;
                step = Math.multiplyExact(step, Math.max(1, shape[axis]));
            }
        } catch (ArithmeticException e) {
            throw tooLarge(extents, e);
        }
        return new TensorDescriptor(type, extents, List.of(strides), DeviceId.HOST);
    }

    /** Returns the same layout on another device. */
    public TensorDescriptor on(DeviceId device) {
        return new TensorDescriptor(type, shape, strides, device);
    }

    /** Returns the same type, shape and device with other strides. */
    public TensorDescriptor withStrides(long... strides) {
        return new TensorDescriptor(type, shape, Arrays.stream(strides).boxed().toList(), device);
    }

    public int rank() {
        return shape.size();
    }

    /** Returns the number of its elements, which is 1 for a scalar. */
    public long elements() {
        return elements(shape);
    }

    /** Returns the distance from its lowest byte to the end of its highest, which is the memory that it needs. */
    public long byteSize() {
        return span(type, shape, strides);
    }

    /** Returns how far negative strides reach below the first element, which is where that lies in its memory. */
    public long bytesBefore() {
        return elements() == 0 ? 0 : type.byteSize(reach(shape, strides, -1));
    }

    /** Returns whether it is row-major with no gaps. The stride of an axis with one element does not matter. */
    public boolean isContiguous() {
        if (elements() == 0) {
            return true;
        }
        long step = 1;
        for (int axis = rank() - 1; axis >= 0; axis--) {
            if (shape.get(axis) > 1 && strides.get(axis) != step) {
                return false;
            }
            step *= shape.get(axis);
        }
        return true;
    }

    /** Returns a text such as {@code float32[2, 3] on cuda:0}, with the strides unless it is contiguous. */
    @Override
    public String toString() {
        return type.toString() + shape + (isContiguous() ? "" : " with strides " + strides) + " on " + device;
    }

    private static long elements(List<Long> shape) {
        if (shape.contains(0L)) {
            return 0;
        }
        long elements = 1;
        for (long extent : shape) {
            elements = Math.multiplyExact(elements, extent);
        }
        return elements;
    }

    private static long span(ElementType type, List<Long> shape, List<Long> strides) {
        if (elements(shape) == 0) {
            return 0;
        }
        return Math.addExact(
                type.byteSize(reach(shape, strides, -1)), type.byteSize(Math.addExact(reach(shape, strides, 1), 1)));
    }

    /** Returns how many elements the strides of one sign lead away from the first element. */
    private static long reach(List<Long> shape, List<Long> strides, int sign) {
        long elements = 0;
        for (int axis = 0; axis < shape.size(); axis++) {
            long step = Math.max(0, Math.multiplyExact(strides.get(axis), sign));
            elements = Math.addExact(elements, Math.multiplyExact(step, shape.get(axis) - 1));
        }
        return elements;
    }

    private static IllegalArgumentException tooLarge(List<Long> shape, ArithmeticException cause) {
        return new IllegalArgumentException("a tensor of the shape " + shape + " is larger than any memory", cause);
    }
}
