package org.backplane.api;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Register this as a service to hear of changes. Events arrive in order on one thread of the resolver, after the
 * change. A listener may call the resolver; a slow one delays only other listeners.
 */
@ConsumerType
@FunctionalInterface
public interface BackendListener {
    void changed(BackendEvent event);
}
