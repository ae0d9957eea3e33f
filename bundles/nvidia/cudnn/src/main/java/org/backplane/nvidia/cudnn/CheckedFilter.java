package org.backplane.nvidia.cudnn;

import java.util.Arrays;
import java.util.List;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.TensorLayout;

/** A filter descriptor, set once when it is made. */
record CheckedFilter(CudnnCalls calls, long address, DataType type, Format format, List<Integer> dimensions)
        implements FilterDescriptor {
    private static final int VECTOR = 32;

    static CheckedFilter create(CudnnCalls calls, DataType type, Format format, int[] dimensions) {
        calls.dependencies().require(LazyDependencies.OPS, "cudnnCreateFilterDescriptor");
        CudnnBinding cudnn = calls.binding();
        CheckedFilter filter = new CheckedFilter(
                calls,
                calls.result("cudnnCreateFilterDescriptor", cudnn::cudnnCreateFilterDescriptor),
                type,
                format,
                Arrays.stream(dimensions).boxed().toList());
        try {
            calls.check(
                    "cudnnSetFilterNdDescriptor",
                    filter.dimensions,
                    cudnn.cudnnSetFilterNdDescriptor(
                            filter.address, type.number(), format.number(), dimensions.length, dimensions));
            // cuDNN accepts any product of dimensions, and lets the size wrap around.
            var _ = TensorLayout.of(
                            type, Arrays.stream(dimensions).asLongStream().toArray())
                    .byteSize();
            return filter;
        } catch (RuntimeException e) {
            filter.close();
            throw e;
        }
    }

    /** Reordering moves whole vectors, and cuDNN's size leaves out a part of one. */
    void requireReorderable() {
        if (type != DataType.INT8X32) {
            throw new IllegalArgumentException("only a filter of type INT8X32 is reordered, and this is " + type);
        }
        if (dimensions.get(0) % VECTOR != 0 || dimensions.get(1) % VECTOR != 0) {
            throw new IllegalArgumentException(
                    "a filter of %s cannot be reordered: pad its output and input channels to multiples of %d"
                            .formatted(dimensions, VECTOR));
        }
    }

    @Override
    public long byteSize() {
        return calls.result(
                "cudnnGetFilterSizeInBytes", bytes -> calls.binding().cudnnGetFilterSizeInBytes(address, bytes));
    }

    @Override
    public void close() {
        calls.check("cudnnDestroyFilterDescriptor", calls.binding().cudnnDestroyFilterDescriptor(address));
    }
}
