package org.backplane.nvidia;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;

/**
 * A kernel argument for a {@code const __grid_constant__ CUtensorMap} parameter, through which devices from
 * {@code sm_90} on copy tiles of a tensor. A launch encodes it, and checks and keeps its buffer like any other.
 *
 * <p>Axes are in the tensor's order, with the contiguous one last. The kernel's coordinates are in the reverse order.
 *
 * @param tensor 1 to 5 axes, in a buffer that starts at a multiple of 16 bytes. The last stride is 1, and the others are
 *     multiples of 16 bytes.
 * @param tile the elements that one copy moves along each axis, 1 to 256. The last is a multiple of 16 bytes.
 * @param fillsWithNan whether what a tile reads outside the tensor is NaN, and not zero
 */
public record TensorMap(TensorView tensor, List<Integer> tile, Swizzle swizzle, boolean fillsWithNan) {
    private static final int MOST_AXES = 5;
    private static final int LONGEST_TILE = 256;
    private static final long LONGEST_AXIS = 1L << 32;
    private static final long STRIDE_LIMIT = 1L << 40;
    private static final int ALIGNMENT = 16;

    /** The span within which a tile's 16-byte chunks are shuffled in shared memory, to avoid bank conflicts. */
    public enum Swizzle {
        NONE(Integer.MAX_VALUE),
        BYTES_32(32),
        BYTES_64(64),
        BYTES_128(128);

        private final int longestRow;

        Swizzle(int longestRow) {
            this.longestRow = longestRow;
        }
    }

    /** Throws {@link IllegalArgumentException}, with the rule that is broken, for what the device cannot copy. */
    public TensorMap {
        requireNonNull(swizzle, "swizzle");
        tile = List.copyOf(tile);
        TensorDescriptor layout = tensor.descriptor();
        ElementType type = layout.type();
        int rank = layout.rank();
        require(rank >= 1 && rank <= MOST_AXES, layout, "it must have 1 to " + MOST_AXES + " axes");
        require(
                type.lanes() == 1 && List.of(8, 16, 32, 64).contains(type.bits()),
                layout,
                "its elements must be scalars of 1, 2, 4 or 8 bytes");
        require(tile.size() == rank, layout, "the tile " + tile + " must have one size for each axis");
        long bytes = type.byteSize(1);
        for (int axis = 0; axis < rank; axis++) {
            long extent = layout.shape().get(axis);
            long stride = layout.strides().get(axis);
            require(extent >= 1 && extent <= LONGEST_AXIS, layout, "each axis must have 1 to 2^32 elements");
            require(
                    tile.get(axis) >= 1 && tile.get(axis) <= LONGEST_TILE,
                    layout,
                    "each size of the tile " + tile + " must be 1 to " + LONGEST_TILE);
            if (axis == rank - 1) {
                require(stride == 1, layout, "its last axis must have a stride of 1");
            } else {
                require(
                        stride >= 0 && stride < STRIDE_LIMIT / bytes && stride * bytes % ALIGNMENT == 0,
                        layout,
                        "the stride of axis " + axis + " must be a multiple of 16 bytes below 2^40, so pad the rows");
            }
        }
        long row = tile.getLast() * bytes;
        require(row % ALIGNMENT == 0, layout, "a row of the tile must be a multiple of 16 bytes, and not " + row);
        require(row <= swizzle.longestRow, layout, "a row of the tile has " + row + " bytes, too many for " + swizzle);
        require(
                !fillsWithNan
                        || type.equals(ElementType.BFLOAT16)
                        || (type.kind() == ElementType.Kind.FLOAT && bytes > 1),
                layout,
                "only floating-point types of 2 bytes or more can be filled with NaN");
    }

    /** Returns a map with no swizzle, which reads zeros outside the tensor. */
    public static TensorMap of(TensorView tensor, int... tile) {
        return new TensorMap(tensor, Arrays.stream(tile).boxed().toList(), Swizzle.NONE, false);
    }

    public TensorMap withSwizzle(Swizzle pattern) {
        return new TensorMap(tensor, tile, pattern, fillsWithNan);
    }

    public TensorMap withNanFill() {
        return new TensorMap(tensor, tile, swizzle, true);
    }

    private static void require(boolean holds, TensorDescriptor layout, String rule) {
        if (!holds) {
            throw new IllegalArgumentException(layout + " can have no such tensor map: " + rule);
        }
    }
}
