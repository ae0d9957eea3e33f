package org.backplane.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;

/** What a load leaves for a test to see: findings, and files in the memory map. */
public final class Outcomes {
    private Outcomes() {}

    /** Returns the files in the process's memory map whose path has the text. */
    public static List<String> mapped(Object text) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/") && line.contains(text.toString()))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .toList();
    }

    public static List<Finding> findingsOf(Runnable failing) {
        try {
            failing.run();
        } catch (BackendUnavailableException e) {
            return e.findings();
        }
        throw new AssertionError("no BackendUnavailableException was thrown");
    }

    public static void assertFinding(List<Finding> findings, Finding.Code code, String... inMessage) {
        assertThat(findings).singleElement().satisfies(finding -> {
            assertThat(finding.code()).as(finding.message()).isEqualTo(code);
            assertThat(finding.message()).contains(inMessage);
            assertThat(finding.fix()).isNotBlank();
        });
    }
}
