package org.backplane.nvidia.cudnn;

import java.util.List;
import java.util.Optional;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Convolution;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.Operation;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.ValueType;
import org.backplane.tensor.DeviceId;

/** Turns an {@link Operation} into descriptors. */
final class Operations {
    private Operations() {}

    static Descriptor describe(DescriptorScope scope, Operation operation) {
        return switch (operation) {
            case Convolution convolution -> convolution(scope, convolution, convolution.result(), 1, 2);
            case MatrixProduct product -> product(scope, product);
        };
    }

    /** Every engine for a product of {@code FLOAT} rounds to TF32. Some for convolutions do not, so it becomes one. */
    static Descriptor describeWithoutTf32(DescriptorScope scope, Operation operation) {
        return operation instanceof MatrixProduct product && product.left().type() == DataType.FLOAT
                ? asConvolution(product)
                        .map(pointwise -> convolution(scope, pointwise, rowMajor(pointwise.result()), 2, 1))
                        .orElseGet(() -> product(scope, product))
                : describe(scope, operation);
    }

    /**
     * Returns the 1 x 1 convolution that computes a product in the same memory, if its layouts allow one. The left side is
     * the filter, and the right side an image with a channel for each row. Two batches become groups.
     */
    private static Optional<Convolution> asConvolution(MatrixProduct product) {
        TensorLayout left = batched(product.left(), 1);
        TensorLayout right = batched(product.right(), 1);
        long lefts = left.dimensions().getFirst();
        long rights = right.dimensions().getFirst();
        long depth = right.dimensions().get(1);
        long columns = right.dimensions().get(2);
        boolean grouped = lefts > 1 && rights > 1;
        if (!isRowMajor(left) || (grouped && !isRowMajor(right))) {
            return Optional.empty();
        }
        TensorLayout filter =
                TensorLayout.of(left.type(), lefts * left.dimensions().get(1), depth, 1, 1);
        List<Long> strides = right.strides();
        TensorLayout image = grouped
                ? TensorLayout.of(right.type(), 1, rights * depth, columns, 1)
                : new TensorLayout(
                        right.type(),
                        List.of(rights, depth, columns, 1L),
                        List.of(strides.get(0), strides.get(1), strides.get(2), strides.get(2)));
        return Optional.of(Convolution.of(image, filter));
    }

    private static TensorLayout rowMajor(TensorLayout tensor) {
        return TensorLayout.of(
                tensor.type(),
                tensor.dimensions().stream().mapToLong(Long::longValue).toArray());
    }

    private static boolean isRowMajor(TensorLayout tensor) {
        return tensor.toDescriptor(DeviceId.HOST).isContiguous();
    }

    private static Descriptor convolution(
            DescriptorScope scope, Convolution convolution, TensorLayout result, long inputId, long filterId) {
        DataType computeType = computeType(convolution.input());
        Descriptor settings = scope.make(DescriptorType.CONVOLUTION, it -> {
            it.set(Attributes.CONVOLUTION_COMP_TYPE, computeType);
            it.set(Attributes.CONVOLUTION_CONV_MODE, CudnnBinding.CUDNN_CROSS_CORRELATION);
            it.set(Attributes.CONVOLUTION_SPATIAL_DIMS, convolution.padding().size());
            it.setAll(Attributes.CONVOLUTION_PRE_PADDINGS, convolution.padding());
            it.setAll(Attributes.CONVOLUTION_POST_PADDINGS, convolution.padding());
            it.setAll(Attributes.CONVOLUTION_DILATIONS, convolution.dilation());
            it.setAll(Attributes.CONVOLUTION_FILTER_STRIDES, convolution.stride());
        });
        return scope.make(DescriptorType.OPERATION_CONVOLUTION_FORWARD, it -> {
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_X, tensor(scope, inputId, convolution.input()));
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_W, tensor(scope, filterId, convolution.filter()));
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_Y, tensor(scope, 3, result));
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_CONV_DESC, settings);
            setScale(it, Attributes.OPERATION_CONVOLUTION_FORWARD_ALPHA, computeType, 1);
            setScale(it, Attributes.OPERATION_CONVOLUTION_FORWARD_BETA, computeType, 0);
        });
    }

    /** A scale has the type that the operation computes in. */
    private static void setScale(Descriptor operation, Attribute<Float> scale, DataType computeType, float value) {
        if (computeType == DataType.DOUBLE) {
            operation.set(
                    Attribute.unsafeOf(scale.toString(), scale.number(), scale.owner(), ValueType.DOUBLE),
                    (double) value);
        } else {
            operation.set(scale, value);
        }
    }

    private static Descriptor product(DescriptorScope scope, MatrixProduct product) {
        Descriptor settings = scope.make(
                DescriptorType.MATMUL, it -> it.set(Attributes.MATMUL_COMP_TYPE, computeType(product.left())));
        TensorLayout result = batched(product.result(), 1);
        long batch = result.dimensions().getFirst();
        return scope.make(DescriptorType.OPERATION_MATMUL, it -> {
            it.set(Attributes.OPERATION_MATMUL_ADESC, tensor(scope, 1, batched(product.left(), batch)));
            it.set(Attributes.OPERATION_MATMUL_BDESC, tensor(scope, 2, batched(product.right(), batch)));
            it.set(Attributes.OPERATION_MATMUL_CDESC, tensor(scope, 3, result));
            it.set(Attributes.OPERATION_MATMUL_DESC, settings);
        });
    }

    /**
     * Returns a matrix in three dimensions, which are all that the engines take. A single one is repeated through a batch
     * by a stride of 0, since the engine on cuBLASLt, the only one for {@code DOUBLE}, refuses batches of two sizes.
     */
    private static TensorLayout batched(TensorLayout matrix, long batch) {
        if (matrix.rank() == 3 && matrix.dimensions().getFirst() >= batch) {
            return matrix;
        }
        List<Long> sizes = matrix.dimensions().subList(matrix.rank() - 2, matrix.rank());
        List<Long> strides = matrix.strides().subList(matrix.rank() - 2, matrix.rank());
        long next = batch > 1 ? 0 : Math.max(sizes.get(0) * strides.get(0), sizes.get(1) * strides.get(1));
        return new TensorLayout(
                matrix.type(),
                List.of(batch, sizes.get(0), sizes.get(1)),
                List.of(next, strides.get(0), strides.get(1)));
    }

    private static Descriptor tensor(DescriptorScope scope, long id, TensorLayout layout) {
        return scope.make(DescriptorType.TENSOR, it -> {
            it.set(Attributes.TENSOR_DATA_TYPE, layout.type());
            it.setAll(Attributes.TENSOR_DIMENSIONS, layout.dimensions());
            it.setAll(Attributes.TENSOR_STRIDES, layout.strides());
            it.set(Attributes.TENSOR_UNIQUE_ID, id);
            it.set(Attributes.TENSOR_BYTE_ALIGNMENT, VariantPacks.ALIGNMENT);
        });
    }

    private static DataType computeType(TensorLayout operand) {
        return operand.type() == DataType.DOUBLE ? DataType.DOUBLE : DataType.FLOAT;
    }
}
