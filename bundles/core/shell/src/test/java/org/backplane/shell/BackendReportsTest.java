package org.backplane.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.junit.jupiter.api.Test;

class BackendReportsTest {
    @Test
    void showsAFindingOnceAndADashForWhatIsAbsent() {
        Finding finding = new Finding(Finding.Code.TRUNCATED, "/lib/liba.so ends early", "copy it again");
        BackendStatus backend = new BackendStatus(
                "a",
                List.of(),
                BackendStatus.State.UNAVAILABLE,
                false,
                Optional.empty(),
                Optional.empty(),
                List.of(finding),
                List.of(new BackendStatus.Attempt("/lib/liba.so", finding.message())),
                new TreeMap<>(),
                List.of());

        assertThat(BackendReports.info(backend, List.of()).text()).isEqualTo("""
                name       a
                state      UNAVAILABLE
                contracts  -
                version    -
                path       -
                findings
                  TRUNCATED: /lib/liba.so ends early
                    fix: copy it again
                tried
                  /lib/liba.so: TRUNCATED""");
    }
}
