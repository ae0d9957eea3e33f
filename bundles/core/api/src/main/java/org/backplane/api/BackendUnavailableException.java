package org.backplane.api;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Thrown by a stub, and when a library cannot be loaded. It carries every reason. */
public class BackendUnavailableException extends BackplaneException {
    private static final long serialVersionUID = 1;

    private final Finding[] findings;

    /** Makes an error whose message is the headline, such as "cudnn is unavailable", and then each finding. */
    public BackendUnavailableException(String headline, List<Finding> findings) {
        super(headline + findings.stream().map(Finding::toString).collect(joining("\n", ": ", "")));
        this.findings = findings.toArray(Finding[]::new);
    }

    /** Makes an error with one finding, as a backend does when it refuses a library. */
    public BackendUnavailableException(Finding.Code code, String message, String fix) {
        this(new Finding(code, message, fix));
    }

    BackendUnavailableException(Finding finding) {
        super(finding.toString());
        this.findings = new Finding[] {finding};
    }

    public List<Finding> findings() {
        return List.of(findings);
    }
}
