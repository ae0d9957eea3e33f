package org.backplane.nvidia;

/**
 * A node of a {@link Graph}. It is a value that needs no closing.
 *
 * @param id what its graph knows it by, which is no address
 */
public record GraphNode(long id, Kind kind) {
    /** What a node does. */
    public enum Kind {
        KERNEL,
        COPY,
        FILL,
        CHILD,
        /** Another kind, which a library has added. */
        OTHER
    }
}
