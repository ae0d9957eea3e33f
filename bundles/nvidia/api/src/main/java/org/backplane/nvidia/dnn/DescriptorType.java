package org.backplane.nvidia.dnn;

/** The types of backend descriptor, named as in C without {@code CUDNN_BACKEND_} and {@code _DESCRIPTOR}. */
public enum DescriptorType {
    POINTWISE(0, 0),
    CONVOLUTION(1, 0),
    ENGINE(2, 0),
    ENGINECFG(3, 0),
    ENGINEHEUR(4, 0),
    EXECUTION_PLAN(5, 0),
    INTERMEDIATE_INFO(6, 0),
    KNOB_CHOICE(7, 0),
    KNOB_INFO(8, 0),
    LAYOUT_INFO(9, 0),
    OPERATION_CONVOLUTION_FORWARD(10, 0),
    OPERATION_CONVOLUTION_BACKWARD_FILTER(11, 0),
    OPERATION_CONVOLUTION_BACKWARD_DATA(12, 0),
    OPERATION_POINTWISE(13, 0),
    OPERATION_GEN_STATS(14, 0),
    OPERATIONGRAPH(15, 0),
    VARIANT_PACK(16, 0),
    TENSOR(17, 0),
    MATMUL(18, 0),
    OPERATION_MATMUL(19, 0),
    OPERATION_BN_FINALIZE_STATISTICS(20, 0),
    REDUCTION(21, 0),
    OPERATION_REDUCTION(22, 0),
    OPERATION_BN_BWD_WEIGHTS(23, 0),
    RESAMPLE(24, 0),
    OPERATION_RESAMPLE_FWD(25, 0),
    OPERATION_RESAMPLE_BWD(26, 0),
    OPERATION_CONCAT(27, 0),
    OPERATION_SIGNAL(28, 0),
    OPERATION_NORM_FORWARD(29, 0),
    OPERATION_NORM_BACKWARD(30, 0),
    OPERATION_RESHAPE(31, 0),
    RNG(32, 0),
    OPERATION_RNG(33, 0),
    KERNEL_CACHE(34, 4),
    OPERATION_PAGED_CACHE_LOAD(35, 5),
    OPERATION_BLOCK_SCALE_QUANTIZE(36, 7),
    OPERATION_BLOCK_SCALE_DEQUANTIZE(37, 7),
    DEVICEPROP(38, 8),
    OPERATION_EXPAND_BAND_MATRIX(39, 10),
    OPERATION_CONTRACT_BAND_MATRIX(40, 10),
    OPERATION_SDPA_FWD(41, 13),
    OPERATION_MOE_GROUPED_MATMUL(42, 15),
    OPERATION_SDPA_BWD(43, 17);

    private final int number;
    private final int sinceMinor;

    DescriptorType(int number, int sinceMinor) {
        this.number = number;
        this.sinceMinor = sinceMinor;
    }

    /** Returns its {@code cudnnBackendDescriptorType_t}. */
    public int number() {
        return number;
    }

    /** Returns the oldest supported cuDNN that has it. */
    public CudnnVersion minimumVersion() {
        return CudnnVersion.of(9, sinceMinor, 0);
    }

    /** Returns whether it is a node of an operation graph. */
    public boolean isOperation() {
        return name().startsWith("OPERATION_");
    }
}
