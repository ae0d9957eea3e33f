package org.backplane.runtime;

/**
 * A generation's implementation of one contract, and the gate to pass before calling it.
 *
 * @param mark the gate's id, copied here because only a record's fields compile to constants
 */
public record Destination(Gate gate, long mark, Object implementation) {
    /** Refuses every call, which sends the caller to {@link Route#await()}. */
    public static final Destination NONE = new Destination(Gate.CLOSED, new Object());

    public Destination(Gate gate, Object implementation) {
        this(gate, gate.id(), implementation);
    }
}
