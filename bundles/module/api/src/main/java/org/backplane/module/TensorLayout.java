package org.backplane.module;

import static java.util.Objects.checkIndex;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.TensorDescriptor;

/**
 * Where a tensor's elements lie, relative to its first one.
 *
 * @param strides in elements, one for each axis; they may be zero or negative
 */
public record TensorLayout(DataType type, Shape shape, Shape strides) {
    private static final int MOST_AXES = 64;

    /**
     * Checks a layout.
     *
     * @throws IllegalArgumentException if an extent is negative, the ranks differ or pass 64, or it spans more bytes
     *     than an address can count
     */
    public TensorLayout {
        requireNonNull(type, "type");
        if (shape.rank() > MOST_AXES || strides.rank() != shape.rank()) {
            throw new IllegalArgumentException("a tensor has at most %d axes and one stride for each, not %d and %d"
                    .formatted(MOST_AXES, shape.rank(), strides.rank()));
        }
        for (int axis = 0; axis < shape.rank(); axis++) {
            if (shape.get(axis) < 0) {
                throw new IllegalArgumentException("the shape " + shape + " has a negative extent");
            }
        }
        try {
            Math.addExact(reach(type, shape, strides, -1), reach(type, shape, strides, 1));
        } catch (ArithmeticException e) {
            throw tooLarge(shape, e);
        }
    }

    /** Returns the row-major layout with no gaps. */
    public static TensorLayout contiguous(DataType type, Shape shape) {
        long[] strides = new long[shape.rank()];
        long step = 1;
        try {
            for (int axis = strides.length - 1; axis >= 0; axis--) {
                strides[axis] = step;
                step = Math.multiplyExact(step, Math.max(1, shape.get(axis)));
            }
        } catch (ArithmeticException e) {
            throw tooLarge(shape, e);
        }
        return new TensorLayout(type, shape, Shape.of(strides));
    }

    /** Returns the type, the shape and the strides of a description that all families share. */
    public static TensorLayout of(TensorDescriptor descriptor) {
        return new TensorLayout(
                DataType.of(descriptor.type()), shapeOf(descriptor.shape()), shapeOf(descriptor.strides()));
    }

    /**
     * Returns this layout on a device, as all families describe it.
     *
     * @throws IllegalArgumentException if DLPack defines no such type
     */
    public TensorDescriptor toDescriptor(DeviceId device) {
        return new TensorDescriptor(type.toElementType(), listOf(shape), listOf(strides), device);
    }

    private static Shape shapeOf(List<Long> numbers) {
        return Shape.of(numbers.stream().mapToLong(Long::longValue).toArray());
    }

    private static List<Long> listOf(Shape numbers) {
        return Arrays.stream(numbers.toArray()).boxed().toList();
    }

    private static IllegalArgumentException tooLarge(Shape shape, ArithmeticException cause) {
        return new IllegalArgumentException("a tensor of the shape " + shape + " is larger than any memory", cause);
    }

    private static long reach(DataType type, Shape shape, Shape strides, int direction) {
        if (shape.elements() == 0) {
            return 0;
        }
        long elements = direction > 0 ? 1 : 0;
        for (int axis = 0; axis < shape.rank(); axis++) {
            long step = Math.max(0, Math.multiplyExact(strides.get(axis), direction));
            elements = Math.addExact(elements, Math.multiplyExact(step, shape.get(axis) - 1));
        }
        return Math.ceilDiv(Math.multiplyExact(elements, (long) type.bits() * type.lanes()), Byte.SIZE);
    }

    /** Returns how far negative strides reach below the first element. */
    public long bytesBefore() {
        return reach(type, shape, strides, -1);
    }

    /** Returns the distance from the lowest byte to the end of the highest. */
    public long byteSize() {
        return bytesBefore() + reach(type, shape, strides, 1);
    }

    /** Returns whether it is row-major with no gaps. The stride of an axis with one element does not matter. */
    public boolean isContiguous() {
        if (shape.elements() == 0) {
            return true;
        }
        long step = 1;
        for (int axis = shape.rank() - 1; axis >= 0; axis--) {
            if (shape.get(axis) > 1 && strides.get(axis) != step) {
                return false;
            }
            step *= shape.get(axis);
        }
        return true;
    }

    /**
     * Returns an element's distance from the first one, in elements.
     *
     * @param position its place in row-major order
     * @throws IndexOutOfBoundsException if there is no such element
     */
    public long offsetOf(long position) {
        long rest = checkIndex(position, shape.elements());
        long offset = 0;
        for (int axis = shape.rank() - 1; axis >= 0; axis--) {
            offset += rest % shape.get(axis) * strides.get(axis);
            rest /= shape.get(axis);
        }
        return offset;
    }
}
