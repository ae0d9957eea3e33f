package org.backplane.runtime;

/** A generation's implementation of one contract, and the gate to pass before calling it. */
public record Destination(Gate gate, Object implementation) {
    /** Refuses every call, which sends the caller to {@link Route#await()}. */
    public static final Destination NONE = new Destination(Gate.CLOSED, new Object());
}
