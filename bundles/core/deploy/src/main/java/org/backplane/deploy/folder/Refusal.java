package org.backplane.deploy.folder;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import org.backplane.api.Finding;

/** An installer's answer that a file does not serve, and that what served before still does. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    /** When the same contents get another try. */
    public enum Retry {
        /** Whenever anything else changes, since the file lacks something that may come. */
        ON_ANY_CHANGE,
        /** When the file is published again, and after a restart. */
        ON_RESTART,
        /** When the file is published again. A restart would accept it for the wrong reason, such as having no callers yet. */
        ON_PUBLICATION,
        /** Only under another file name, since each try interrupts a service. */
        NEVER
    }

    private final Finding finding;
    private final Retry retry;

    public Refusal(Finding.Code code, String message, String fix, Retry retry) {
        super(message, null, false, false);
        this.finding = new Finding(code, message, fix);
        this.retry = retry;
    }

    /** Refuses a file for findings. The first gives the code and the fix. */
    public static Refusal of(Path file, List<Finding> findings, Retry retry) {
        String causes = findings.stream().map(Finding::message).collect(joining("; "));
        return new Refusal(
                findings.getFirst().code(),
                file + " cannot be deployed: " + causes,
                findings.getFirst().fix(),
                retry);
    }

    /** Refuses a file for a failure that has no finding of its own. */
    public static Refusal of(Path file, Throwable failure) {
        return failure instanceof Refusal refusal
                ? refusal
                : new Refusal(
                        Finding.Code.CHECK_FAILED,
                        file + " cannot be deployed: " + failure,
                        "correct that, and copy the file in again",
                        Retry.ON_RESTART);
    }

    public Finding finding() {
        return finding;
    }

    Retry retry() {
        return retry;
    }
}
