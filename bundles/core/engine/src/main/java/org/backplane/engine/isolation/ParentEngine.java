package org.backplane.engine.isolation;

import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendStatus;
import org.backplane.engine.generation.LoadStep;

/** What a program in a worker asks of its parent's engine. */
interface ParentEngine {
    /**
     * One of the parent's backends.
     *
     * @param steps how to load it after all that it needs; none unless it is available
     */
    record Outcome(BackendStatus status, List<LoadStep> steps) {}

    Optional<String> setting(String key);

    /** Waits while the backend is starting. Its files then last as long as the worker. */
    Optional<Outcome> awaitBackend(String name);
}
