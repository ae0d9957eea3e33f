package org.backplane.nvidia.dnn;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;

/**
 * The types of an attribute's values, named as in C without {@code CUDNN_TYPE_}. The values of C enums other than the
 * data type are their numbers in {@code cudnn_graph.h}.
 *
 * @param <T> the Java type of a value
 */
public final class ValueType<T> {
    private static final Map<Integer, ValueType<?>> BY_NUMBER = new HashMap<>();

    public static final ValueType<CudnnHandle> HANDLE = new ValueType<>(0, CudnnHandle.class);
    public static final ValueType<DataType> DATA_TYPE = new ValueType<>(1, DataType.class);
    public static final ValueType<Boolean> BOOLEAN = new ValueType<>(2, Boolean.class);
    public static final ValueType<Long> INT64 = new ValueType<>(3, Long.class);
    public static final ValueType<Float> FLOAT = new ValueType<>(4, Float.class);
    public static final ValueType<Double> DOUBLE = new ValueType<>(5, Double.class);
    public static final ValueType<Long> VOID_PTR = new ValueType<>(6, Long.class);
    public static final ValueType<Integer> CONVOLUTION_MODE = new ValueType<>(7, Integer.class);
    public static final ValueType<Integer> HEUR_MODE = new ValueType<>(8, Integer.class);
    public static final ValueType<Integer> KNOB_TYPE = new ValueType<>(9, Integer.class);
    public static final ValueType<Integer> NAN_PROPOGATION = new ValueType<>(10, Integer.class);
    public static final ValueType<Integer> NUMERICAL_NOTE = new ValueType<>(11, Integer.class);
    public static final ValueType<Integer> LAYOUT_TYPE = new ValueType<>(12, Integer.class);
    public static final ValueType<Integer> ATTRIB_NAME = new ValueType<>(13, Integer.class);
    public static final ValueType<Integer> POINTWISE_MODE = new ValueType<>(14, Integer.class);
    public static final ValueType<Descriptor> BACKEND_DESCRIPTOR = new ValueType<>(15, Descriptor.class);
    public static final ValueType<Integer> GENSTATS_MODE = new ValueType<>(16, Integer.class);
    public static final ValueType<Integer> BN_FINALIZE_STATS_MODE = new ValueType<>(17, Integer.class);
    public static final ValueType<Integer> REDUCTION_OPERATOR_TYPE = new ValueType<>(18, Integer.class);
    public static final ValueType<Integer> BEHAVIOR_NOTE = new ValueType<>(19, Integer.class);
    public static final ValueType<Integer> TENSOR_REORDERING_MODE = new ValueType<>(20, Integer.class);
    public static final ValueType<Integer> RESAMPLE_MODE = new ValueType<>(21, Integer.class);
    public static final ValueType<Integer> PADDING_MODE = new ValueType<>(22, Integer.class);
    public static final ValueType<Integer> INT32 = new ValueType<>(23, Integer.class);
    public static final ValueType<Byte> CHAR = new ValueType<>(24, Byte.class);
    public static final ValueType<Integer> SIGNAL_MODE = new ValueType<>(25, Integer.class);
    public static final ValueType<Integer> NORM_MODE = new ValueType<>(27, Integer.class);
    public static final ValueType<Integer> NORM_FWD_PHASE = new ValueType<>(28, Integer.class);
    public static final ValueType<Integer> RNG_DISTRIBUTION = new ValueType<>(29, Integer.class);
    public static final ValueType<Integer> MOE_GROUPED_MATMUL_MODE = new ValueType<>(30, Integer.class);

    private final int number;
    private final Class<T> javaType;

    private ValueType(int number, Class<T> javaType) {
        this.number = number;
        this.javaType = javaType;
        BY_NUMBER.put(number, this);
    }

    /** How it crosses to a worker, where it is the same constant. */
    record WireForm(int number) {
        static WireForm of(ValueType<?> type) {
            return new WireForm(type.number);
        }

        ValueType<?> restore() {
            return requireNonNull(BY_NUMBER.get(number));
        }
    }

    /** Returns its {@code cudnnBackendAttributeType_t}. */
    public int number() {
        return number;
    }

    public Class<T> javaType() {
        return javaType;
    }
}
