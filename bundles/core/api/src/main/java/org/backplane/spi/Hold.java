package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import org.backplane.api.BackendRetiredException;
import org.backplane.runtime.Holdable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Keeps a live object from being released, as a running call does, and gives its implementation to a backend that
 * received it as an argument. Its owner may still close it; the release then waits for the hold to end.
 *
 * <p>A hold allocates nothing, so it cannot know whether it was closed already: close each exactly once, on any thread.
 *
 * @param <T> the implementation's type
 */
@ProviderType
public interface Hold<T> extends AutoCloseable {

    /**
     * Holds a live object.
     *
     * @throws IllegalArgumentException if no backend made it, or its implementation is of another class
     * @throws IllegalStateException if it is closed
     * @throws BackendRetiredException if its backend is retired
     */
    @SuppressWarnings("unchecked")
    static <T> Hold<T> on(AutoCloseable liveObject, Class<T> implementation) {
        if (requireNonNull(liveObject, "the live object is null") instanceof Holdable handle) {
            Hold<?> hold = handle.$hold();
            if (implementation.isInstance(hold.get())) {
                return (Hold<T>) hold;
            }
            hold.close();
        }
        throw new IllegalArgumentException(
                liveObject + " was not made by the backend that it was given to: make one with that backend");
    }

    T get();

    /**
     * Returns a lasting hold on the same object, for another live object that keeps it, as a graph keeps a buffer. That
     * works also if the object was closed since this hold was taken. A bundle's stop waits for a hold from {@link #on},
     * and not for a lasting one.
     */
    Hold<T> again();

    /** Ends the hold. If the object is closed and nothing else holds it, it is released here. */
    @Override
    void close();
}
