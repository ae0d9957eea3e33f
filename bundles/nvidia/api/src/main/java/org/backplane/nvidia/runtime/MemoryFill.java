package org.backplane.nvidia.runtime;

/**
 * Setting rows of elements at a raw address, as {@code cudaMemsetParams} describes it.
 *
 * @param elementBytes 1, 2 or 4
 * @param width the elements in a row
 * @param height the number of rows
 * @param pitch the bytes from one row to the next
 */
public record MemoryFill(long address, int value, int elementBytes, long width, long height, long pitch) {
    public MemoryFill {
        if (elementBytes != 1 && elementBytes != 2 && elementBytes != 4) {
            throw new IllegalArgumentException("an element cannot have " + elementBytes + " bytes: give 1, 2 or 4");
        }
        if (width < 0 || height < 0 || pitch < 0) {
            throw new IllegalArgumentException(
                    "width %d, height %d and pitch %d must all be 0 or more".formatted(width, height, pitch));
        }
    }

    /** Sets each byte of a range. */
    public static MemoryFill ofBytes(long address, byte value, long bytes) {
        return new MemoryFill(address, Byte.toUnsignedInt(value), 1, bytes, 1, 0);
    }
}
