package org.backplane.engine.monitor;

import static java.util.stream.Collectors.joining;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import jdk.jfr.FlightRecorder;
import org.backplane.api.Finding;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.runtime.Log;

/**
 * Reports what happens to backends, in the log and as Flight Recorder events. Call it under no lock.
 *
 * <p>Making a type of event starts the recorder's machinery, which takes longer than all the rest of a launch. So
 * {@link FlightEvent} is not touched until something else has started that.
 */
public final class Trace {
    /** Something that takes time, and how it ended. */
    public interface Span {
        void end(String outcome);
    }

    private static final Span UNRECORDED = _ -> {};

    private Trace() {}

    public static Span load(String backend, long generation) {
        return isRecorded() ? FlightEvent.LOAD.begin(backend, generation) : UNRECORDED;
    }

    public static Span probe(String backend, Path library) {
        return isRecorded() ? FlightEvent.PROBE.begin(backend, library.toString()) : UNRECORDED;
    }

    public static Span drain(String backend, long generation) {
        return isRecorded() ? FlightEvent.DRAIN.begin(backend, generation) : UNRECORDED;
    }

    /** Returns a few words for how a load or a probe ended. */
    public static String outcome(List<Finding> findings, String otherwise) {
        return findings.isEmpty()
                ? otherwise
                : findings.stream()
                        .map(each -> each.code() + ": " + each.message())
                        .collect(joining("; "));
    }

    public static void serves(long id, GenerationInfo generation, Optional<GenerationInfo> old) {
        if (Log.get().isLoggable(Level.INFO)) {
            Log.info(generation.name() + " " + generation.version() + " serves as generation " + id
                    + generation.path().map(path -> ", from " + path).orElse(""));
        }
        if (old.isPresent() && isRecorded()) {
            FlightEvent.SWAP.commit(generation.name(), id, library(old.get()), library(generation));
        }
    }

    /** Reports that a worker's process has started, or how it has ended. */
    public static void worker(String name, long pid, String outcome) {
        if (isRecorded()) {
            FlightEvent.WORKER.commit(name, pid, outcome);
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

    public static String library(GenerationInfo generation) {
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
