package org.backplane.nvidia.cudnn;

import java.util.Arrays;
import java.util.List;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.FilterDescriptor;

/** A filter descriptor, set once when it is made. */
record CheckedFilter(Calls calls, long address, DataType type, Format format, List<Integer> dimensions)
        implements FilterDescriptor {
    static CheckedFilter create(Calls calls, DataType type, Format format, int[] dimensions) {
        calls.companions().require(Companions.OPS, "cudnnCreateFilterDescriptor");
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
            return filter;
        } catch (RuntimeException e) {
            filter.close();
            throw e;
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
