package org.backplane.worker.channel;

import java.util.Optional;

/** Decides what becomes of the other process when calls to it go wrong. */
public interface Supervisor {
    /**
     * Ends the other process unless it has ended, and returns what to tell a caller whose call was in flight.
     *
     * @param fault what it did, such as "sent a malformed message"; empty if it only stopped answering
     */
    String end(Optional<String> fault);

    /** Hears that a call of the application's has had its answer. */
    default void answered() {}
}
