package org.backplane.nvidia.dnn;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.backplane.device.Buffer;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;

/**
 * How a tensor lies in a buffer.
 *
 * @param strides for each dimension, the elements from one index to the next
 */
public record TensorLayout(DataType type, List<Long> dimensions, List<Long> strides) {
    private static final int MOST_DIMENSIONS = 8;
    private static final Set<DataType> FLOATING =
            EnumSet.of(DataType.HALF, DataType.BFLOAT16, DataType.FLOAT, DataType.DOUBLE);

    public TensorLayout {
        requireNonNull(type, "type");
        dimensions = List.copyOf(dimensions);
        strides = List.copyOf(strides);
        if (dimensions.isEmpty() || dimensions.size() > MOST_DIMENSIONS || dimensions.size() != strides.size()) {
            throw new IllegalArgumentException(
                    "a tensor has 1 to %d dimensions and a stride for each, and not %d and %d"
                            .formatted(MOST_DIMENSIONS, dimensions.size(), strides.size()));
        }
        if (Collections.min(dimensions) < 1 || Collections.min(strides) < 0) {
            throw new IllegalArgumentException("dimensions must be 1 or more and strides 0 or more, and not %s and %s"
                    .formatted(dimensions, strides));
        }
    }

    /** Returns a layout with no gaps, in which the last dimension varies fastest. */
    public static TensorLayout of(DataType type, long... dimensions) {
        return packed(type, Arrays.stream(dimensions).boxed().toList());
    }

    /**
     * Returns the layout of a shared description, whatever its device.
     *
     * @throws IllegalArgumentException if cuDNN lacks its type, or it is a scalar, is empty or has a negative stride
     */
    public static TensorLayout of(TensorDescriptor tensor) {
        return new TensorLayout(DataType.of(tensor.type()), tensor.shape(), tensor.strides());
    }

    /** Returns this layout as a shared description of a tensor on a device. */
    public TensorDescriptor toDescriptor(DeviceId device) {
        return new TensorDescriptor(type.toElementType(), dimensions, strides, device);
    }

    /**
     * Returns a buffer read in this layout.
     *
     * @throws IllegalArgumentException if the buffer is too small
     */
    public TensorView view(Buffer buffer) {
        return new TensorView(buffer, toDescriptor(DeviceId.of(buffer.device())));
    }

    static TensorLayout packed(DataType type, List<Long> dimensions) {
        List<Long> strides = new ArrayList<>();
        long stride = 1;
        for (long dimension : dimensions.reversed()) {
            strides.addFirst(stride);
            stride = exact(stride, dimension, 0, dimensions);
        }
        return new TensorLayout(type, dimensions, strides);
    }

    /** Returns the same dimensions with no gaps and the second varying fastest: NHWC, which tensor cores prefer. */
    public TensorLayout channelsLast() {
        requireRank(2);
        List<Long> order = new ArrayList<>(dimensions);
        order.add(order.remove(1));
        List<Long> moved = new ArrayList<>(packed(type, order).strides);
        moved.add(1, moved.removeLast());
        return new TensorLayout(type, dimensions, moved);
    }

    /** Returns the same memory with its last two dimensions exchanged. */
    public TensorLayout transposed() {
        requireRank(2);
        List<Long> newDimensions = new ArrayList<>(dimensions);
        List<Long> newStrides = new ArrayList<>(strides);
        Collections.swap(newDimensions, rank() - 2, rank() - 1);
        Collections.swap(newStrides, rank() - 2, rank() - 1);
        return new TensorLayout(type, newDimensions, newStrides);
    }

    public int rank() {
        return dimensions.size();
    }

    /** Returns the bytes from its first element to the end of its last. */
    public long byteSize() {
        long elements = 1;
        for (int i = 0; i < rank(); i++) {
            elements = exact(dimensions.get(i) - 1, strides.get(i), elements, dimensions);
        }
        return Math.ceilDiv(exact(elements, type.bits(), 0, dimensions), Byte.SIZE);
    }

    void requireFloatingLike(TensorLayout other) {
        if (type != other.type || !FLOATING.contains(type)) {
            throw new IllegalArgumentException("both operands must have the same type, one of %s, and not %s and %s"
                    .formatted(FLOATING, type, other.type));
        }
    }

    private void requireRank(int least) {
        if (rank() < least) {
            throw new IllegalStateException("that needs " + least + " dimensions or more, and not " + dimensions);
        }
    }

    private static long exact(long factor, long other, long addend, List<Long> dimensions) {
        try {
            return Math.addExact(Math.multiplyExact(factor, other), addend);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("a tensor of " + dimensions + " is too large to address", e);
        }
    }
}
