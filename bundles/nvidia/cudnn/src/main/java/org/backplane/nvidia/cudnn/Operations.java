package org.backplane.nvidia.cudnn;

import java.util.List;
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

/** Turns an {@link Operation} into descriptors. */
final class Operations {
    private Operations() {}

    static Descriptor describe(Drafts drafts, Operation operation) {
        return switch (operation) {
            case Convolution convolution -> convolution(drafts, convolution);
            case MatrixProduct product -> product(drafts, product);
        };
    }

    private static Descriptor convolution(Drafts drafts, Convolution convolution) {
        DataType computeType = computeType(convolution.input());
        Descriptor settings = drafts.make(DescriptorType.CONVOLUTION, it -> {
            it.set(Attributes.CONVOLUTION_COMP_TYPE, computeType);
            it.set(Attributes.CONVOLUTION_CONV_MODE, CudnnBinding.CUDNN_CROSS_CORRELATION);
            it.set(Attributes.CONVOLUTION_SPATIAL_DIMS, convolution.padding().size());
            it.setAll(Attributes.CONVOLUTION_PRE_PADDINGS, convolution.padding());
            it.setAll(Attributes.CONVOLUTION_POST_PADDINGS, convolution.padding());
            it.setAll(Attributes.CONVOLUTION_DILATIONS, convolution.dilation());
            it.setAll(Attributes.CONVOLUTION_FILTER_STRIDES, convolution.stride());
        });
        return drafts.make(DescriptorType.OPERATION_CONVOLUTION_FORWARD, it -> {
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_X, tensor(drafts, 1, convolution.input()));
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_W, tensor(drafts, 2, convolution.filter()));
            it.set(Attributes.OPERATION_CONVOLUTION_FORWARD_Y, tensor(drafts, 3, convolution.result()));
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

    private static Descriptor product(Drafts drafts, MatrixProduct product) {
        Descriptor settings = drafts.make(
                DescriptorType.MATMUL, it -> it.set(Attributes.MATMUL_COMP_TYPE, computeType(product.left())));
        return drafts.make(DescriptorType.OPERATION_MATMUL, it -> {
            it.set(Attributes.OPERATION_MATMUL_ADESC, tensor(drafts, 1, batched(product.left())));
            it.set(Attributes.OPERATION_MATMUL_BDESC, tensor(drafts, 2, batched(product.right())));
            it.set(Attributes.OPERATION_MATMUL_CDESC, tensor(drafts, 3, batched(product.result())));
            it.set(Attributes.OPERATION_MATMUL_DESC, settings);
        });
    }

    /** The engines take three dimensions alone. */
    private static TensorLayout batched(TensorLayout matrix) {
        if (matrix.rank() == 3) {
            return matrix;
        }
        List<Long> sizes = matrix.dimensions();
        List<Long> strides = matrix.strides();
        long whole = Math.max(sizes.get(0) * strides.get(0), sizes.get(1) * strides.get(1));
        return new TensorLayout(
                matrix.type(), List.of(1L, sizes.get(0), sizes.get(1)), List.of(whole, strides.get(0), strides.get(1)));
    }

    private static Descriptor tensor(Drafts drafts, long id, TensorLayout layout) {
        return drafts.make(DescriptorType.TENSOR, it -> {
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
