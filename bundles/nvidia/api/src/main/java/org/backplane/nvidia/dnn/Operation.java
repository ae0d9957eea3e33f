package org.backplane.nvidia.dnn;

/**
 * What {@link Cudnn#plan} can plan. Both operands have one floating-point type. It computes in {@code float}, or
 * {@code double} for {@link DataType#DOUBLE}, and an engine may round {@link DataType#FLOAT} operands to TF32.
 */
public sealed interface Operation permits Convolution, MatrixProduct {
    /** Returns the layout of the result. */
    TensorLayout result();
}
