package org.backplane.nvidia.dnn;

import java.util.Arrays;
import java.util.List;
import org.backplane.tensor.ElementType;

/** The types of a tensor's elements, named as in C without {@code CUDNN_DATA_}. */
public enum DataType {
    FLOAT(0, 32),
    DOUBLE(1, 64),
    HALF(2, 16),
    INT8(3, 8),
    INT32(4, 32),
    INT8X4(5, 32),
    UINT8(6, 8),
    UINT8X4(7, 32),
    INT8X32(8, 256),
    BFLOAT16(9, 16),
    INT64(10, 64),
    BOOLEAN(11, 8),
    FP8_E4M3(12, 8),
    FP8_E5M2(13, 8),
    FAST_FLOAT_FOR_FP8(14, 32),
    FP8_E8M0(15, 8),
    FP4_E2M1(16, 4),
    INT4(17, 4),
    UINT4(18, 4),
    UINT32(19, 32),
    COMPLEX_FP32(20, 64),
    COMPLEX_FP64(21, 128);

    private final int number;
    private final int bits;

    DataType(int number, int bits) {
        this.number = number;
        this.bits = bits;
    }

    /** Returns its {@code cudnnDataType_t}. */
    public int number() {
        return number;
    }

    /**
     * Returns cuDNN's name for a shared element type.
     *
     * @throws IllegalArgumentException if cuDNN has no such type
     */
    public static DataType of(ElementType type) {
        return Arrays.stream(values())
                .filter(each ->
                        each != FAST_FLOAT_FOR_FP8 && each.toElementType().equals(type))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "cuDNN has no type for " + type + ": convert the tensor to one of " + List.of(values())));
    }

    /** Returns the shared type that its elements are stored as. */
    public ElementType toElementType() {
        return switch (this) {
            case FLOAT, FAST_FLOAT_FOR_FP8 -> ElementType.FLOAT32;
            case DOUBLE -> ElementType.FLOAT64;
            case HALF -> ElementType.FLOAT16;
            case BFLOAT16 -> ElementType.BFLOAT16;
            case INT4 -> ElementType.INT4;
            case INT8 -> ElementType.INT8;
            case INT8X4 -> ElementType.INT8.withLanes(4);
            case INT8X32 -> ElementType.INT8.withLanes(32);
            case INT32 -> ElementType.INT32;
            case INT64 -> ElementType.INT64;
            case UINT4 -> ElementType.UINT4;
            case UINT8 -> ElementType.UINT8;
            case UINT8X4 -> ElementType.UINT8.withLanes(4);
            case UINT32 -> ElementType.UINT32;
            case BOOLEAN -> ElementType.BOOL;
            case FP8_E4M3 -> ElementType.FLOAT8_E4M3;
            case FP8_E5M2 -> ElementType.FLOAT8_E5M2;
            case FP8_E8M0 -> ElementType.FLOAT8_E8M0;
            case FP4_E2M1 -> ElementType.FLOAT4_E2M1;
            case COMPLEX_FP32 -> ElementType.COMPLEX64;
            case COMPLEX_FP64 -> ElementType.COMPLEX128;
        };
    }

    /** Returns the most memory that one element takes. */
    int bits() {
        return bits;
    }
}
