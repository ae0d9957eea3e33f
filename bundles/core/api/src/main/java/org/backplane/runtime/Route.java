package org.backplane.runtime;

import org.backplane.api.BackendUnavailableException;

/** Tells a forwarder where its calls go. The resolver extends it, and keeps the destination up to date. */
public abstract class Route {
    private volatile Destination destination = Destination.NONE;

    protected Route() {}

    /** Returns where calls go now. */
    public final Destination destination() {
        return destination;
    }

    protected final void direct(Destination next) {
        destination = next;
    }

    /**
     * Returns the next destination to try after a gate has refused, waiting if a backend is on its way.
     *
     * @throws BackendUnavailableException if there is none: this is the contract's stub
     */
    public abstract Destination await();
}
