package org.backplane.api;

import java.nio.file.Path;
import java.util.Optional;

/**
 * A snapshot of one load of a backend.
 *
 * @param id counts the backend's loads from 1
 * @param path the main library's file, or nothing for a backend written in Java alone
 * @param pid the process that it runs in, if it is in a worker and that has one now
 */
public record GenerationStatus(long id, Optional<Path> path, State state, Optional<Long> pid) {
    /** Describes one that is in no worker. */
    public GenerationStatus(long id, Optional<Path> path, State state) {
        this(id, path, state, Optional.empty());
    }

    /** Where a generation is in its life. */
    public enum State {
        /** New calls go to it. */
        SERVING,
        /** Running calls or live objects still use it. */
        DRAINING,
        /** It has ended, and its library has left the process's memory map. */
        UNLOADED,
        /** It is retired, and its library is still mapped. */
        RESIDENT
    }
}
