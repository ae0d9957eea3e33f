package org.backplane.nvidia;

/** The size of a grid in blocks, or of a block in threads. */
public record Dim3(int x, int y, int z) {
    /** Throws {@link IllegalArgumentException} unless all three are positive. */
    public Dim3 {
        if (x < 1 || y < 1 || z < 1) {
            throw new IllegalArgumentException(
                    "a grid or block cannot be %d x %d x %d: make each side 1 or more".formatted(x, y, z));
        }
    }
}
