package org.backplane.engine.generation;

import java.util.List;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;

/** Turns what a backend threw while loading into findings. */
public final class Failures {
    private Failures() {}

    public static List<Finding> findingsOf(Throwable failure, String subject) {
        if (failure instanceof BackendUnavailableException unavailable
                && !unavailable.findings().isEmpty()) {
            return unavailable.findings();
        }
        String text = failure instanceof BackplaneException ? failure.getMessage() : failure.toString();
        String cause = failure.getCause() == null ? "" : ", caused by " + failure.getCause();
        return List.of(new Finding(
                Finding.Code.CHECK_FAILED,
                subject + " failed its set-up or check: " + text + cause,
                "correct that, then run backend:reload"));
    }

    /** Returns the finding for a backend whose library has no name on this system. */
    public static Finding notForThisSystem(String backend) {
        return new Finding(
                Finding.Code.UNSUPPORTED_OS,
                backend + " has no library for " + System.getProperty("os.name"),
                "run it on a system that its vendor supports, or use another backend");
    }
}
