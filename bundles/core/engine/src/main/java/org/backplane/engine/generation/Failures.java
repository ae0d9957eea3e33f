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
}
