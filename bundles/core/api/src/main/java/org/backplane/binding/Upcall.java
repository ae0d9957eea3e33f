package org.backplane.binding;

import java.lang.foreign.MemorySegment;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A {@link Callback} whose function pointer the library may keep, and call later from any thread.
 *
 * <p>A binding method of the form {@code Upcall<Listener> upcall(Listener listener)} makes one, and a parameter of
 * this type passes its pointer. What the callback throws is logged. It is closed when its generation ends, and the
 * pointer stays valid for as long as the library is mapped.
 *
 * @param <T> the callback's interface
 */
@ProviderType
public interface Upcall<T> extends AutoCloseable {
    /** Returns the function pointer, for a struct that holds it. */
    MemorySegment pointer();

    /** Drops the Java callback. The pointer stays valid, and returns {@link Callback#onFailure()} from now on. */
    @Override
    void close();

    /** Unsafe: closes this and frees the pointer at once. Native code that still calls it crashes the JVM. */
    void unsafeFree();
}
