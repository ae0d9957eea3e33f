package org.backplane.nvidia.dnn;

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

    /** Returns the most memory that one element takes. */
    int bits() {
        return bits;
    }
}
