package org.backplane.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A backend outside the repository, tested with the published artifacts alone. */
class TestKitTest {
    @Test
    void anOutsideBackendPassesAContractSuiteAndTheAbiCheck(@TempDir Path folder) throws Exception {
        Needs.cCompiler();

        Path project = StandaloneProject.build(folder, "memcpy-tests");

        Path report =
                project.resolve("memcpy-tests/target/surefire-reports/TEST-com.example.memcpy.tests.MemcpyTest.xml");
        assertThat(Files.readString(report))
                .contains("errors=\"0\"", "skipped=\"0\"", "failures=\"0\"")
                .contains("movesSeededRangesAndNothingElse", "theBindingMatchesTheHeader");
    }
}
