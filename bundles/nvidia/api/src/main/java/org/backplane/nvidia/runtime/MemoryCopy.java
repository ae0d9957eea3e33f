package org.backplane.nvidia.runtime;

import static java.util.Objects.requireNonNull;

/** A copy between two raw addresses. */
public record MemoryCopy(long from, long to, long bytes, Kind kind) {
    /** The values of {@code cudaMemcpyKind}. */
    public enum Kind {
        HOST_TO_HOST,
        HOST_TO_DEVICE,
        DEVICE_TO_HOST,
        DEVICE_TO_DEVICE,
        /** The runtime tells from the addresses. */
        DEFAULT
    }

    public MemoryCopy {
        requireNonNull(kind, "kind");
        if (bytes < 0) {
            throw new IllegalArgumentException("a copy cannot have " + bytes + " bytes: give 0 or more");
        }
    }
}
