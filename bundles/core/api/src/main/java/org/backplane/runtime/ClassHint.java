package org.backplane.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Tells the JIT compiler which class implements a contract now.
 *
 * <p>Each bundle update brings a new implementation class. HotSpot's type profiles remember only the first two, so the
 * forwarder's call would soon stop being inlined, for good. A forwarder therefore compares its destination's class
 * with this one, which compiles to a constant because a record in a {@code static final} field is one. Changing the
 * hint recompiles the callers; a library swap keeps the class, and so recompiles nothing.
 */
public record ClassHint(MutableCallSite site, MethodHandle getter) {
    public static ClassHint create() {
        MutableCallSite site = new MutableCallSite(MethodHandles.constant(Class.class, void.class));
        return new ClassHint(site, site.dynamicInvoker());
    }

    public Class<?> get() {
        try {
            return (Class<?>) getter.invokeExact();
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Sets the class, which is held strongly. Only speed depends on it, so no thread needs to see it at once. */
    public void set(Class<?> type) {
        if (get() != type) {
            site.setTarget(MethodHandles.constant(Class.class, type));
        }
    }
}
