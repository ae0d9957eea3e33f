package org.backplane.api;

import java.util.List;

/**
 * Whether a backend or a library would work.
 *
 * @param findings every fault; when it is usable, its warnings
 */
public record Diagnosis(boolean usable, List<Finding> findings) {
    public Diagnosis {
        findings = List.copyOf(findings);
    }

    /** Counts it as usable when every finding is only a warning. */
    public static Diagnosis of(List<Finding> findings) {
        return new Diagnosis(findings.stream().allMatch(each -> each.code().isWarning()), findings);
    }
}
