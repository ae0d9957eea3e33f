package org.backplane.resolver;

import static java.util.stream.Collectors.joining;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import jdk.jfr.FlightRecorder;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;

/**
 * Reports what happens to backends, in the log and as Flight Recorder events. Call it under no lock.
 *
 * <p>Making a type of event starts the recorder's machinery, which takes longer than all the rest of a launch. So
 * {@link FlightEvent} is not touched until something else has started that.
 */
final class Trace {
    /** Something that takes time, and how it ended. */
    interface Span {
        void end(String outcome);
    }

    private static final Span UNRECORDED = _ -> {};

    private Trace() {}

    static Span load(String backend, long generation) {
        return isRecorded() ? FlightEvent.LOAD.begin(backend, generation) : UNRECORDED;
    }

    static Span probe(String backend, Path library) {
        return isRecorded() ? FlightEvent.PROBE.begin(backend, library.toString()) : UNRECORDED;
    }

    static Span drain(String backend, long generation) {
        return isRecorded() ? FlightEvent.DRAIN.begin(backend, generation) : UNRECORDED;
    }

    /** Returns a few words for how a load or a probe ended. */
    static String outcome(List<Finding> findings, String otherwise) {
        return findings.isEmpty()
                ? otherwise
                : findings.stream()
                        .map(each -> each.code() + ": " + each.message())
                        .collect(joining("; "));
    }

    static void serves(Generation generation, Optional<Generation> old) {
        String backend = generation.offer().name();
        if (Log.get().isLoggable(Level.INFO)) {
            Log.get()
                    .log(
                            Level.INFO,
                            backend + " " + generation.version() + " serves as generation " + generation.id()
                                    + generation
                                            .path()
                                            .map(path -> ", from " + path)
                                            .orElse(""));
        }
        if (old.isPresent() && isRecorded()) {
            FlightEvent.SWAP.commit(backend, generation.id(), library(old.get()), library(generation));
        }
    }

    static boolean wantsFailOvers() {
        return isRecorded() || Log.get().isLoggable(Level.INFO);
    }

    static void failOver(String contract, String from, String to) {
        Log.get().log(Level.INFO, contract + " has moved from " + from + " to " + to);
        if (isRecorded()) {
            FlightEvent.FAIL_OVER.commit(contract, from, to);
        }
    }

    static String library(Generation generation) {
        return generation.path().map(Path::toString).orElse("");
    }

    private static boolean isRecorded() {
        try {
            return FlightRecorder.isInitialized();
        } catch (NoClassDefFoundError _) {
            return false; // A runtime that was linked without jdk.jfr.
        }
    }
}
