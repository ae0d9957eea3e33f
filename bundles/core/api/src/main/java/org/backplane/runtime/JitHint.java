package org.backplane.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Makes the destination of a contract's lasting service a constant to the JIT compiler.
 *
 * <p>A forwarder compares its route's destination with this one, and on a match calls the constant. The compiler then
 * knows the gate and the implementation, and through records the binding and the function's address too. That also
 * keeps the call inlined after bundle updates, when a type profile has seen too many classes to be of use.
 *
 * <p>It is only a hint: a stale one fails the comparison, and the call goes the ordinary way. Changing it discards the
 * compiled code of the callers. This is a record so that its fields count as constants.
 */
public record JitHint(MutableCallSite site, MethodHandle getter) {
    /** No route leads here, so a forwarder needs no test for the lack of a hint. */
    private static final Destination NOWHERE = new Destination(Gate.CLOSED, new Object());

    public static JitHint create() {
        MutableCallSite site = new MutableCallSite(MethodHandles.constant(Destination.class, NOWHERE));
        return new JitHint(site, site.dynamicInvoker());
    }

    public Destination get() {
        try {
            return (Destination) getter.invokeExact();
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Sets the destination, which is held strongly until the next one is set. {@link Destination#NONE} clears it. */
    @SuppressWarnings("ReferenceEquality")
    public void set(Destination destination) {
        Destination next = destination == Destination.NONE ? NOWHERE : destination;
        if (get() != next) {
            site.setTarget(MethodHandles.constant(Destination.class, next));
        }
    }
}
