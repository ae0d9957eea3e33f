package org.backplane.transfer;

/** Where a region's bytes are. */
public enum MemoryKind {
    /** The host's memory, which includes pinned buffers and those of the {@code host} accelerator. */
    HOST,
    DEVICE,
    FILE
}
