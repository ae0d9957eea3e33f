package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import org.backplane.api.BackendRetiredException;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Keeps a live object from being released, as a running call does, and gives its implementation to a backend that
 * received it as an argument. Its owner may still close it; the release then waits for the hold to end.
 *
 * <p>A hold may be closed on any thread, and a second close does nothing.
 *
 * @param <T> the implementation's type
 */
@ProviderType
public interface Hold<T> extends AutoCloseable {
    /** What the generated handle of a live object implements. The {@code $} keeps clear of the object's own methods. */
    @ConsumerType
    interface Source {
        /** Takes a count, which the result gives back each time that it is closed. */
        Hold<?> $hold();
    }

    /**
     * Holds a live object.
     *
     * @throws IllegalArgumentException if no backend made it, or its implementation is of another class
     * @throws IllegalStateException if it is closed
     * @throws BackendRetiredException if its backend is retired
     */
    static <T> Hold<T> on(AutoCloseable liveObject, Class<T> implementation) {
        return closingOnce(unsafeOn(liveObject, implementation));
    }

    /** Returns a hold that closes the given one at most once. */
    static <T> Hold<T> closingOnce(Hold<T> hold) {
        return new SingleHold<>(hold);
    }

    /**
     * Unsafe: does as {@link #on}, and allocates nothing, for a hold that is stored on a hot path. It cannot know whether it
     * was closed already, and a second close lets the object be released under a running call.
     */
    @SuppressWarnings("unchecked")
    static <T> Hold<T> unsafeOn(AutoCloseable liveObject, Class<T> implementation) {
        if (requireNonNull(liveObject, "the live object is null") instanceof Source handle) {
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
     * and not for a lasting one. Lasting holds on one object are equal.
     */
    Hold<T> again();

    /** Ends the hold. If the object is closed and nothing else holds it, it is released here. */
    @Override
    void close();
}
