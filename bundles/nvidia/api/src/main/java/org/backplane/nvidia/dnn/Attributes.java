package org.backplane.nvidia.dnn;

import static org.backplane.nvidia.dnn.DescriptorType.CONVOLUTION;
import static org.backplane.nvidia.dnn.DescriptorType.ENGINE;
import static org.backplane.nvidia.dnn.DescriptorType.ENGINECFG;
import static org.backplane.nvidia.dnn.DescriptorType.ENGINEHEUR;
import static org.backplane.nvidia.dnn.DescriptorType.EXECUTION_PLAN;
import static org.backplane.nvidia.dnn.DescriptorType.KNOB_CHOICE;
import static org.backplane.nvidia.dnn.DescriptorType.KNOB_INFO;
import static org.backplane.nvidia.dnn.DescriptorType.MATMUL;
import static org.backplane.nvidia.dnn.DescriptorType.OPERATIONGRAPH;
import static org.backplane.nvidia.dnn.DescriptorType.OPERATION_CONVOLUTION_FORWARD;
import static org.backplane.nvidia.dnn.DescriptorType.OPERATION_MATMUL;
import static org.backplane.nvidia.dnn.DescriptorType.OPERATION_POINTWISE;
import static org.backplane.nvidia.dnn.DescriptorType.OPERATION_REDUCTION;
import static org.backplane.nvidia.dnn.DescriptorType.POINTWISE;
import static org.backplane.nvidia.dnn.DescriptorType.REDUCTION;
import static org.backplane.nvidia.dnn.DescriptorType.TENSOR;
import static org.backplane.nvidia.dnn.DescriptorType.VARIANT_PACK;
import static org.backplane.nvidia.dnn.ValueType.BACKEND_DESCRIPTOR;
import static org.backplane.nvidia.dnn.ValueType.BEHAVIOR_NOTE;
import static org.backplane.nvidia.dnn.ValueType.BOOLEAN;
import static org.backplane.nvidia.dnn.ValueType.CONVOLUTION_MODE;
import static org.backplane.nvidia.dnn.ValueType.DATA_TYPE;
import static org.backplane.nvidia.dnn.ValueType.DOUBLE;
import static org.backplane.nvidia.dnn.ValueType.FLOAT;
import static org.backplane.nvidia.dnn.ValueType.HANDLE;
import static org.backplane.nvidia.dnn.ValueType.HEUR_MODE;
import static org.backplane.nvidia.dnn.ValueType.INT64;
import static org.backplane.nvidia.dnn.ValueType.KNOB_TYPE;
import static org.backplane.nvidia.dnn.ValueType.NUMERICAL_NOTE;
import static org.backplane.nvidia.dnn.ValueType.REDUCTION_OPERATOR_TYPE;
import static org.backplane.nvidia.dnn.ValueType.VOID_PTR;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * The attributes that are known to be safe, named as in C without {@code CUDNN_ATTR_}. Every cuDNN 9 has them.
 * {@link Attribute#unsafeOf} makes others.
 */
public final class Attributes {
    /** Filled as the constants below are made, so it must come first. */
    private static final List<Attribute<?>> ALL = new ArrayList<>();

    public static final Attribute<Long> TENSOR_BYTE_ALIGNMENT = required("TENSOR_BYTE_ALIGNMENT", 900, TENSOR, INT64);
    public static final Attribute<DataType> TENSOR_DATA_TYPE = required("TENSOR_DATA_TYPE", 901, TENSOR, DATA_TYPE);
    public static final Attribute<Long> TENSOR_DIMENSIONS = required("TENSOR_DIMENSIONS", 902, TENSOR, INT64);
    public static final Attribute<Long> TENSOR_STRIDES = required("TENSOR_STRIDES", 903, TENSOR, INT64);
    public static final Attribute<Long> TENSOR_UNIQUE_ID = required("TENSOR_UNIQUE_ID", 906, TENSOR, INT64);
    public static final Attribute<Long> TENSOR_VECTOR_COUNT = optional("TENSOR_VECTOR_COUNT", 904, TENSOR, INT64);
    public static final Attribute<Long> TENSOR_VECTORIZED_DIMENSION =
            optional("TENSOR_VECTORIZED_DIMENSION", 905, TENSOR, INT64);
    public static final Attribute<Boolean> TENSOR_IS_VIRTUAL = optional("TENSOR_IS_VIRTUAL", 907, TENSOR, BOOLEAN);
    public static final Attribute<Boolean> TENSOR_IS_BY_VALUE = optional("TENSOR_IS_BY_VALUE", 908, TENSOR, BOOLEAN);
    public static final Attribute<Integer> TENSOR_REORDERING_MODE =
            optional("TENSOR_REORDERING_MODE", 909, TENSOR, ValueType.TENSOR_REORDERING_MODE);

    public static final Attribute<DataType> CONVOLUTION_COMP_TYPE =
            required("CONVOLUTION_COMP_TYPE", 100, CONVOLUTION, DATA_TYPE);
    public static final Attribute<Integer> CONVOLUTION_CONV_MODE =
            required("CONVOLUTION_CONV_MODE", 101, CONVOLUTION, CONVOLUTION_MODE);
    public static final Attribute<Long> CONVOLUTION_SPATIAL_DIMS =
            required("CONVOLUTION_SPATIAL_DIMS", 106, CONVOLUTION, INT64);
    public static final Attribute<Long> CONVOLUTION_DILATIONS =
            required("CONVOLUTION_DILATIONS", 102, CONVOLUTION, INT64);
    public static final Attribute<Long> CONVOLUTION_FILTER_STRIDES =
            required("CONVOLUTION_FILTER_STRIDES", 103, CONVOLUTION, INT64);
    public static final Attribute<Long> CONVOLUTION_PRE_PADDINGS =
            required("CONVOLUTION_PRE_PADDINGS", 105, CONVOLUTION, INT64);
    public static final Attribute<Long> CONVOLUTION_POST_PADDINGS =
            required("CONVOLUTION_POST_PADDINGS", 104, CONVOLUTION, INT64);

    public static final Attribute<Float> OPERATION_CONVOLUTION_FORWARD_ALPHA =
            optional("OPERATION_CONVOLUTION_FORWARD_ALPHA", 700, OPERATION_CONVOLUTION_FORWARD, FLOAT);
    public static final Attribute<Float> OPERATION_CONVOLUTION_FORWARD_BETA =
            optional("OPERATION_CONVOLUTION_FORWARD_BETA", 701, OPERATION_CONVOLUTION_FORWARD, FLOAT);
    public static final Attribute<Descriptor> OPERATION_CONVOLUTION_FORWARD_CONV_DESC = required(
            "OPERATION_CONVOLUTION_FORWARD_CONV_DESC",
            702,
            OPERATION_CONVOLUTION_FORWARD,
            BACKEND_DESCRIPTOR,
            CONVOLUTION);
    public static final Attribute<Descriptor> OPERATION_CONVOLUTION_FORWARD_X =
            required("OPERATION_CONVOLUTION_FORWARD_X", 704, OPERATION_CONVOLUTION_FORWARD, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_CONVOLUTION_FORWARD_W =
            required("OPERATION_CONVOLUTION_FORWARD_W", 703, OPERATION_CONVOLUTION_FORWARD, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_CONVOLUTION_FORWARD_Y =
            required("OPERATION_CONVOLUTION_FORWARD_Y", 705, OPERATION_CONVOLUTION_FORWARD, BACKEND_DESCRIPTOR, TENSOR);

    public static final Attribute<DataType> MATMUL_COMP_TYPE = required("MATMUL_COMP_TYPE", 1500, MATMUL, DATA_TYPE);

    public static final Attribute<Descriptor> OPERATION_MATMUL_ADESC =
            required("OPERATION_MATMUL_ADESC", 1520, OPERATION_MATMUL, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_MATMUL_BDESC =
            required("OPERATION_MATMUL_BDESC", 1521, OPERATION_MATMUL, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_MATMUL_CDESC =
            required("OPERATION_MATMUL_CDESC", 1522, OPERATION_MATMUL, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_MATMUL_DESC =
            required("OPERATION_MATMUL_DESC", 1523, OPERATION_MATMUL, BACKEND_DESCRIPTOR, MATMUL);

    public static final Attribute<Integer> POINTWISE_MODE =
            required("POINTWISE_MODE", 0, POINTWISE, ValueType.POINTWISE_MODE);
    public static final Attribute<DataType> POINTWISE_MATH_PREC =
            required("POINTWISE_MATH_PREC", 1, POINTWISE, DATA_TYPE);
    public static final Attribute<Double> POINTWISE_RELU_LOWER_CLIP =
            optional("POINTWISE_RELU_LOWER_CLIP", 3, POINTWISE, DOUBLE);
    public static final Attribute<Double> POINTWISE_RELU_UPPER_CLIP =
            optional("POINTWISE_RELU_UPPER_CLIP", 4, POINTWISE, DOUBLE);
    public static final Attribute<Double> POINTWISE_RELU_LOWER_CLIP_SLOPE =
            optional("POINTWISE_RELU_LOWER_CLIP_SLOPE", 5, POINTWISE, DOUBLE);

    public static final Attribute<Descriptor> OPERATION_POINTWISE_PW_DESCRIPTOR =
            required("OPERATION_POINTWISE_PW_DESCRIPTOR", 750, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, POINTWISE);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_XDESC =
            required("OPERATION_POINTWISE_XDESC", 751, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_BDESC =
            optional("OPERATION_POINTWISE_BDESC", 752, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_TDESC =
            optional("OPERATION_POINTWISE_TDESC", 758, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_YDESC =
            optional("OPERATION_POINTWISE_YDESC", 753, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_DXDESC =
            optional("OPERATION_POINTWISE_DXDESC", 756, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_POINTWISE_DYDESC =
            optional("OPERATION_POINTWISE_DYDESC", 757, OPERATION_POINTWISE, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Float> OPERATION_POINTWISE_ALPHA1 =
            optional("OPERATION_POINTWISE_ALPHA1", 754, OPERATION_POINTWISE, FLOAT);
    public static final Attribute<Float> OPERATION_POINTWISE_ALPHA2 =
            optional("OPERATION_POINTWISE_ALPHA2", 755, OPERATION_POINTWISE, FLOAT);

    public static final Attribute<Integer> REDUCTION_OPERATOR =
            required("REDUCTION_OPERATOR", 1600, REDUCTION, REDUCTION_OPERATOR_TYPE);
    public static final Attribute<DataType> REDUCTION_COMP_TYPE =
            required("REDUCTION_COMP_TYPE", 1601, REDUCTION, DATA_TYPE);

    public static final Attribute<Descriptor> OPERATION_REDUCTION_XDESC =
            required("OPERATION_REDUCTION_XDESC", 1610, OPERATION_REDUCTION, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_REDUCTION_YDESC =
            required("OPERATION_REDUCTION_YDESC", 1611, OPERATION_REDUCTION, BACKEND_DESCRIPTOR, TENSOR);
    public static final Attribute<Descriptor> OPERATION_REDUCTION_DESC =
            required("OPERATION_REDUCTION_DESC", 1612, OPERATION_REDUCTION, BACKEND_DESCRIPTOR, REDUCTION);

    public static final Attribute<CudnnHandle> OPERATIONGRAPH_HANDLE =
            optional("OPERATIONGRAPH_HANDLE", 800, OPERATIONGRAPH, HANDLE);
    public static final Attribute<Descriptor> OPERATIONGRAPH_OPS =
            required("OPERATIONGRAPH_OPS", 801, OPERATIONGRAPH, BACKEND_DESCRIPTOR, operations());
    public static final Attribute<Long> OPERATIONGRAPH_ENGINE_GLOBAL_COUNT =
            optional("OPERATIONGRAPH_ENGINE_GLOBAL_COUNT", 802, OPERATIONGRAPH, INT64);

    public static final Attribute<Integer> ENGINEHEUR_MODE = required("ENGINEHEUR_MODE", 200, ENGINEHEUR, HEUR_MODE);
    public static final Attribute<Descriptor> ENGINEHEUR_OPERATION_GRAPH =
            required("ENGINEHEUR_OPERATION_GRAPH", 201, ENGINEHEUR, BACKEND_DESCRIPTOR, OPERATIONGRAPH);
    public static final Attribute<Descriptor> ENGINEHEUR_RESULTS =
            optional("ENGINEHEUR_RESULTS", 202, ENGINEHEUR, BACKEND_DESCRIPTOR, ENGINECFG);

    public static final Attribute<Descriptor> ENGINE_OPERATION_GRAPH =
            required("ENGINE_OPERATION_GRAPH", 1300, ENGINE, BACKEND_DESCRIPTOR, OPERATIONGRAPH);
    public static final Attribute<Long> ENGINE_GLOBAL_INDEX = required("ENGINE_GLOBAL_INDEX", 1301, ENGINE, INT64);
    public static final Attribute<Descriptor> ENGINE_KNOB_INFO =
            optional("ENGINE_KNOB_INFO", 1302, ENGINE, BACKEND_DESCRIPTOR, KNOB_INFO);
    public static final Attribute<Integer> ENGINE_NUMERICAL_NOTE =
            optional("ENGINE_NUMERICAL_NOTE", 1303, ENGINE, NUMERICAL_NOTE);
    public static final Attribute<Integer> ENGINE_BEHAVIOR_NOTE =
            optional("ENGINE_BEHAVIOR_NOTE", 1305, ENGINE, BEHAVIOR_NOTE);

    public static final Attribute<Integer> KNOB_INFO_TYPE = optional("KNOB_INFO_TYPE", 1200, KNOB_INFO, KNOB_TYPE);
    public static final Attribute<Long> KNOB_INFO_MINIMUM_VALUE =
            optional("KNOB_INFO_MINIMUM_VALUE", 1202, KNOB_INFO, INT64);
    public static final Attribute<Long> KNOB_INFO_MAXIMUM_VALUE =
            optional("KNOB_INFO_MAXIMUM_VALUE", 1201, KNOB_INFO, INT64);
    public static final Attribute<Long> KNOB_INFO_STRIDE = optional("KNOB_INFO_STRIDE", 1203, KNOB_INFO, INT64);

    public static final Attribute<Integer> KNOB_CHOICE_KNOB_TYPE =
            required("KNOB_CHOICE_KNOB_TYPE", 600, KNOB_CHOICE, KNOB_TYPE);
    public static final Attribute<Long> KNOB_CHOICE_KNOB_VALUE =
            required("KNOB_CHOICE_KNOB_VALUE", 601, KNOB_CHOICE, INT64);

    public static final Attribute<Descriptor> ENGINECFG_ENGINE =
            required("ENGINECFG_ENGINE", 300, ENGINECFG, BACKEND_DESCRIPTOR, ENGINE);
    public static final Attribute<Descriptor> ENGINECFG_KNOB_CHOICES =
            optional("ENGINECFG_KNOB_CHOICES", 302, ENGINECFG, BACKEND_DESCRIPTOR, KNOB_CHOICE);

    public static final Attribute<CudnnHandle> EXECUTION_PLAN_HANDLE =
            required("EXECUTION_PLAN_HANDLE", 400, EXECUTION_PLAN, HANDLE);
    public static final Attribute<Descriptor> EXECUTION_PLAN_ENGINE_CONFIG =
            required("EXECUTION_PLAN_ENGINE_CONFIG", 401, EXECUTION_PLAN, BACKEND_DESCRIPTOR, ENGINECFG);
    public static final Attribute<Long> EXECUTION_PLAN_WORKSPACE_SIZE =
            optional("EXECUTION_PLAN_WORKSPACE_SIZE", 402, EXECUTION_PLAN, INT64);

    public static final Attribute<Long> VARIANT_PACK_UNIQUE_IDS =
            required("VARIANT_PACK_UNIQUE_IDS", 1000, VARIANT_PACK, INT64);
    public static final Attribute<Long> VARIANT_PACK_DATA_POINTERS =
            required("VARIANT_PACK_DATA_POINTERS", 1001, VARIANT_PACK, VOID_PTR);
    public static final Attribute<Long> VARIANT_PACK_WORKSPACE =
            optional("VARIANT_PACK_WORKSPACE", 1003, VARIANT_PACK, VOID_PTR);

    private Attributes() {}

    /** Returns those of one type of descriptor. */
    public static List<Attribute<?>> of(DescriptorType type) {
        return ALL.stream().filter(each -> each.owner() == type).toList();
    }

    private static DescriptorType[] operations() {
        return Arrays.stream(DescriptorType.values())
                .filter(DescriptorType::isOperation)
                .toArray(DescriptorType[]::new);
    }

    private static <T> Attribute<T> required(
            String name, int number, DescriptorType owner, ValueType<T> type, DescriptorType... children) {
        return known(new Attribute<>("CUDNN_ATTR_" + name, number, owner, type, Set.of(children), true));
    }

    private static <T> Attribute<T> optional(
            String name, int number, DescriptorType owner, ValueType<T> type, DescriptorType... children) {
        return known(new Attribute<>("CUDNN_ATTR_" + name, number, owner, type, Set.of(children), false));
    }

    private static <T> Attribute<T> known(Attribute<T> attribute) {
        ALL.add(attribute);
        return attribute;
    }
}
