package org.backplane.tests.cudnn;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.TensorLayout;

/** A tensor of floats or halves on the host, and what the CPU computes from such. */
public final class HostTensor {
    private final TensorLayout layout;
    private final MemorySegment memory;

    private HostTensor(TensorLayout layout) {
        this.layout = layout;
        this.memory = Arena.ofAuto().allocate(layout.byteSize(), Float.BYTES);
    }

    /** Fills one with values from -1 to 1 that a half can hold, so that TF32 rounds none of them. */
    public static HostTensor random(TensorLayout layout, Random random) {
        HostTensor tensor = new HostTensor(layout);
        for (long[] index : indices(layout.dimensions())) {
            short half = Float.floatToFloat16(random.nextFloat(-1, 1));
            if (layout.type() == DataType.HALF) {
                tensor.memory.setAtIndex(ValueLayout.JAVA_SHORT, tensor.offset(index), half);
            } else {
                tensor.memory.setAtIndex(JAVA_FLOAT, tensor.offset(index), Float.float16ToFloat(half));
            }
        }
        return tensor;
    }

    /** Fills one with floats from -1 to 1 that use all their bits. */
    public static HostTensor randomFloats(TensorLayout layout, Random random) {
        HostTensor tensor = new HostTensor(layout);
        indices(layout.dimensions())
                .forEach(index -> tensor.memory.setAtIndex(JAVA_FLOAT, tensor.offset(index), random.nextFloat(-1, 1)));
        return tensor;
    }

    public static HostTensor download(TensorLayout layout, Buffer buffer, Stream stream) {
        HostTensor tensor = new HostTensor(layout);
        stream.copy(buffer, tensor.memory);
        return tensor;
    }

    public Buffer upload(Stream stream) {
        Buffer buffer = stream.device().allocate(memory.byteSize());
        try {
            stream.copy(memory, buffer);
        } catch (RuntimeException e) {
            buffer.close();
            throw e;
        }
        return buffer;
    }

    /** Returns its elements in the order of their indices. */
    public double[] values() {
        return indices(layout.dimensions()).stream().mapToDouble(this::at).toArray();
    }

    /** Returns the elements of an operation's result in the order of their indices. */
    public static double[] compute(Operation operation, HostTensor first, HostTensor second) {
        ToDoubleFunction<long[]> element = switch (operation) {
            case Convolution convolution -> {
                List<Long> sizes = convolution.filter().dimensions();
                List<long[]> taps = indices(sizes.subList(1, sizes.size()));
                yield at -> taps.stream()
                        .mapToDouble(tap -> term(convolution, first, second, at, tap))
                        .sum();
            }
            case MatrixProduct product ->
                at -> LongStream.range(0, product.left().dimensions().getLast())
                        .mapToDouble(k -> first.inMatrix(at[0], at[at.length - 2], k)
                                * second.inMatrix(at[0], k, at[at.length - 1]))
                        .sum();
        };
        return indices(operation.result().dimensions()).stream()
                .mapToDouble(element)
                .toArray();
    }

    private static double term(Convolution convolution, HostTensor input, HostTensor filter, long[] at, long[] tap) {
        List<Long> sizes = input.layout.dimensions();
        long perGroup = filter.layout.dimensions().get(1);
        long group =
                at[1] * (sizes.get(1) / perGroup) / filter.layout.dimensions().getFirst();
        long[] from = at.clone();
        from[1] = group * perGroup + tap[0];
        for (int i = 2; i < at.length; i++) {
            from[i] = at[i] * convolution.stride().get(i - 2)
                    + tap[i - 1] * convolution.dilation().get(i - 2)
                    - convolution.padding().get(i - 2);
            if (from[i] < 0 || from[i] >= sizes.get(i)) {
                return 0;
            }
        }
        return input.at(from)
                * filter.at(LongStream.concat(LongStream.of(at[1]), LongStream.of(tap))
                        .toArray());
    }

    private double inMatrix(long batch, long row, long column) {
        return layout.rank() == 2
                ? at(row, column)
                : at(batch % layout.dimensions().getFirst(), row, column);
    }

    private double at(long... index) {
        return layout.type() == DataType.HALF
                ? Float.float16ToFloat(memory.getAtIndex(ValueLayout.JAVA_SHORT, offset(index)))
                : memory.getAtIndex(JAVA_FLOAT, offset(index));
    }

    private long offset(long[] index) {
        long offset = 0;
        for (int i = 0; i < index.length; i++) {
            offset += index[i] * layout.strides().get(i);
        }
        return offset;
    }

    private static List<long[]> indices(List<Long> sizes) {
        List<long[]> all = new ArrayList<>();
        long count = sizes.stream().reduce(1L, Math::multiplyExact);
        for (long flat = 0; flat < count; flat++) {
            long[] index = new long[sizes.size()];
            long rest = flat;
            for (int i = index.length - 1; i >= 0; i--) {
                index[i] = rest % sizes.get(i);
                rest /= sizes.get(i);
            }
            all.add(index);
        }
        return all;
    }
}
