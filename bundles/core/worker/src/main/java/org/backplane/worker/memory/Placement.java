package org.backplane.worker.memory;

/** The byte that says where a segment of a message lies, or where its staging area does. */
final class Placement {
    /** A pointer with no bytes behind it. Only its address crosses. */
    static final byte POINTER = 0;

    /** In a block of shared memory. */
    static final byte SHARED = 1;

    /** A copy: for a segment, in the staging area; for that area, in the message itself. */
    static final byte COPIED = 2;

    /** What a staged segment keeps of its address's alignment. */
    static final long ALIGNMENT = 64;

    private Placement() {}
}
