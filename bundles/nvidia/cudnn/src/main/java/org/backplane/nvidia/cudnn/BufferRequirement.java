package org.backplane.nvidia.cudnn;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.TensorLayout;

/** The size and alignment that a tensor needs of its buffer. cuDNN takes bare addresses, so this is all that keeps its kernels in bounds. */
record BufferRequirement(long id, DataType type, long bytes, long alignment, boolean onHost) {
    /** Reads the values that were set on a tensor, by attribute number. A virtual tensor needs no buffer. */
    static Optional<BufferRequirement> of(Map<Integer, List<?>> set) {
        // This checks a virtual one too, since cuDNN divides by dimensions.
        TensorLayout layout = new TensorLayout(
                values(set, Attributes.TENSOR_DATA_TYPE).getFirst(),
                values(set, Attributes.TENSOR_DIMENSIONS),
                values(set, Attributes.TENSOR_STRIDES));
        long vector = values(set, Attributes.TENSOR_VECTOR_COUNT).stream().reduce(1L, Math::max);
        if (vector > Long.MAX_VALUE / layout.byteSize()) {
            throw new IllegalArgumentException("a tensor with vectors of " + vector + " is too large to address");
        }
        if (values(set, Attributes.TENSOR_IS_VIRTUAL).contains(true)) {
            return Optional.empty();
        }
        return Optional.of(new BufferRequirement(
                values(set, Attributes.TENSOR_UNIQUE_ID).getFirst(),
                layout.type(),
                layout.byteSize() * vector,
                Math.max(1, values(set, Attributes.TENSOR_BYTE_ALIGNMENT).getFirst()),
                values(set, Attributes.TENSOR_IS_BY_VALUE).contains(true)));
    }

    private static <T> List<T> values(Map<Integer, List<?>> set, Attribute<T> attribute) {
        return set.getOrDefault(attribute.number(), List.of()).stream()
                .map(attribute.valueType().javaType()::cast)
                .toList();
    }
}
