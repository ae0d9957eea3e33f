package org.backplane.runtime;

import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One replacement of what serves under a name. Backends and kernel modules both swap through {@link #run}.
 *
 * @param <G> a backend's generation or a module's
 */
@ConsumerType
public interface Swap<G extends Swap.Generation> {
    /** One load of a backend or a module. */
    @ConsumerType
    interface Generation {
        GenerationLifecycle lifecycle();
    }

    /** Makes a generation that no call reaches yet. If this throws, nothing is left of it. */
    G load();

    /**
     * Checks that the callers can go on with the new generation and points their routes at it, as one step. If this
     * throws, nothing has changed.
     *
     * @return the generation that has served so far
     */
    Optional<G> publish(G next);

    /** Tells the container. This runs other bundles' code, so no lock is held. */
    void announce(G next, Optional<G> old);

    /** Swaps, and returns the generation that now serves. No call fails, whether or not this throws. */
    default G run() {
        G next = load();
        Optional<G> old;
        try {
            old = publish(next);
        } catch (RuntimeException | Error refusal) {
            next.lifecycle().supersede();
            next.lifecycle().awaitUnlessHeld();
            throw refusal;
        }
        // The old generation drains in the background, and is released after its last call and live object.
        old.ifPresent(each -> each.lifecycle().supersede());
        announce(next, old);
        old.ifPresent(each -> each.lifecycle().awaitUnlessHeld());
        return next;
    }
}
