package org.backplane.runtime;

import org.backplane.api.BackendUnavailableException;

/** Tells a forwarder where its calls go. The resolver extends it, and keeps the destination up to date. */
public abstract class Route {
    /** One more than the largest {@link #homeOf}. */
    public static final int HOMES = InFlightCalls.SLOTS;

    private volatile Destination destination = Destination.NONE;

    protected Route() {}

    /** Returns where calls go now. */
    public final Destination destination() {
        return destination;
    }

    /**
     * Enters the expected destination's gate in the common case alone: calls go there now, and this is a platform
     * thread's outermost one. It compiles to a few instructions. On false, go on with {@link Gate#tryEnter()}.
     *
     * @param expected a {@link JitHint}'s destination, which is never {@link Destination#NONE}
     * @param thread the current thread's id
     */
    @SuppressWarnings("ReferenceEquality")
    public final boolean tryEnterAtHome(Destination expected, long thread) {
        if (!InFlightCalls.trySetAtHome(thread, expected.mark())) {
            return false;
        }
        // Read after the mark is set. It stands in for the gate's own flag, since a route leaves before a gate closes.
        if (destination == expected) {
            return true;
        }
        InFlightCalls.clearAtHome(thread);
        return false;
    }

    /** Returns a number that no other call has while this thread's is at home, so it can pick that call's memory. */
    public static int homeOf(long thread) {
        return InFlightCalls.homeOf(thread);
    }

    public static void exitAtHome(long thread) {
        InFlightCalls.clearAtHome(thread);
    }

    /** Sends new calls elsewhere. Every route must have left a destination before that one's gate is closed. */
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
