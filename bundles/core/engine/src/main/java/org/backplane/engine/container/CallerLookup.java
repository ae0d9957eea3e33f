package org.backplane.engine.container;

import java.util.Optional;

/** Names the bundle that is calling a backend: the nearest on a stack that is not the core, the backend or its contracts. */
public interface CallerLookup {
    Optional<String> ofCurrentThread();

    Optional<String> of(StackTraceElement[] stack);
}
