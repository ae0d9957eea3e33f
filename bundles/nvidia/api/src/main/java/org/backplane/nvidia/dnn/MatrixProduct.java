package org.backplane.nvidia.dnn;

import org.backplane.tensor.TensorDescriptor;

/**
 * The product of two matrices, or of each pair in two batches.
 *
 * @param left rows and columns, or batch, rows and columns
 * @param right the same. On either side, a single matrix or a batch of 1 serves the other side's whole batch.
 */
public record MatrixProduct(TensorLayout left, TensorLayout right) implements Operation {
    public MatrixProduct {
        left.requireFloatingLike(right);
        boolean fits = isMatrix(left)
                && isMatrix(right)
                && left.dimensions().getLast().longValue() == rows(right)
                && (batch(left) == batch(right) || batch(left) == 1 || batch(right) == 1);
        if (!fits) {
            throw new IllegalArgumentException(
                    "%s cannot be multiplied by %s: give [m, k] and [k, n], or [batch, m, k] and [batch, k, n]"
                            .formatted(left.dimensions(), right.dimensions()));
        }
    }

    /** Returns the product of two tensors with shared descriptions. */
    public static MatrixProduct of(TensorDescriptor left, TensorDescriptor right) {
        return new MatrixProduct(TensorLayout.of(left), TensorLayout.of(right));
    }

    /** Returns a layout with no gaps, row after row. */
    @Override
    public TensorLayout result() {
        long columns = right.dimensions().getLast();
        return left.rank() == 2 && right.rank() == 2
                ? TensorLayout.of(left.type(), rows(left), columns)
                : TensorLayout.of(left.type(), Math.max(batch(left), batch(right)), rows(left), columns);
    }

    private static boolean isMatrix(TensorLayout tensor) {
        return tensor.rank() == 2 || tensor.rank() == 3;
    }

    private static long rows(TensorLayout matrix) {
        return matrix.dimensions().get(matrix.rank() - 2);
    }

    private static long batch(TensorLayout matrix) {
        return matrix.rank() == 2 ? 1 : matrix.dimensions().getFirst();
    }
}
