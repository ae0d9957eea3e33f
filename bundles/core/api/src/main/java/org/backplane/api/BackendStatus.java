package org.backplane.api;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A snapshot of one declared backend.
 *
 * @param contracts the class names of its contracts
 * @param selected whether the lasting service of one of those contracts forwards to it
 * @param version empty unless it is available
 * @param path the main library's file; empty unless it is available and native
 * @param findings why it is not available; otherwise its warnings
 * @param tried each place that the latest load looked at
 * @param symbols the C name of each function in its bindings, and whether that function can be called
 * @param generations oldest first; of those that have ended, only the latest few are kept
 */
public record BackendStatus(
        String name,
        List<String> contracts,
        State state,
        boolean selected,
        Optional<LibraryVersion> version,
        Optional<Path> path,
        List<Finding> findings,
        List<Attempt> tried,
        SortedMap<String, Boolean> symbols,
        List<GenerationStatus> generations) {

    public BackendStatus {
        contracts = List.copyOf(contracts);
        findings = List.copyOf(findings);
        tried = List.copyOf(tried);
        symbols = Collections.unmodifiableSortedMap(new TreeMap<>(symbols));
        generations = List.copyOf(generations);
    }

    /** Where a backend is in its life. */
    public enum State {
        STARTING,
        AVAILABLE,
        UNAVAILABLE,
        DISABLED
    }

    /** A file, folder or library name that was looked at, and what came of it. */
    public record Attempt(String path, String outcome) {}
}
