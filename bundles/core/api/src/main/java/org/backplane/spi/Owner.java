package org.backplane.spi;

import java.util.function.Function;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** Something that live objects belong to: a generation, or another live object. It is thread-safe. */
@ProviderType
public interface Owner {
    /**
     * Makes a live object that this owner outlasts, and returns the handle to give to the caller.
     *
     * @param type a {@link LiveObject} interface
     * @param factory makes the implementation, given the owner for that object's own children. The implementation's
     *     {@code close()} is called once, after its children's, and never during one of its other methods.
     * @throws IllegalStateException if this owner is closed; the factory is not called then
     * @throws BackendRetiredException if the backend is retired; the factory is not called then
     */
    <T extends AutoCloseable> T own(Class<T> type, Function<Owner, ? extends T> factory);

    /**
     * Returns this owner as callers see it. A live object's implementation asks for its handle during one of its calls,
     * to hold itself or to give itself out. It must not keep that, or a forgotten object would never be collected.
     *
     * @throws IllegalStateException if no caller has the handle any more
     */
    <T> T self(Class<T> type);
}
