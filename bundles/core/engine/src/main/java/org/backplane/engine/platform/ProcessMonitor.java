package org.backplane.engine.platform;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.backplane.api.Finding;

/** Watches the probe's own process for what a library does to it. */
public interface ProcessMonitor {
    /** Takes the state that later questions compare with. */
    void remember();

    /** Returns a finding if the library has replaced a handler that the JVM needs. */
    Optional<Finding> takenHandlers(Path library);

    /** Returns the names of all signals that have a new handler. */
    List<String> newHandlers();

    /** Returns the files that have been mapped as code since. */
    List<Path> newFiles();

    /** Returns a count of the threads that are not Java's. Only its changes mean anything. */
    int foreignThreads();

    /** Ends the process with no exit handlers, which would wait for a hung load or run the library's code. */
    void exit();
}
