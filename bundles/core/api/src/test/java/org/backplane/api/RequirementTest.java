package org.backplane.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Version;

class RequirementTest {
    private static final Map<String, Object> NVRTC = Map.of(
            BackendService.NAME,
            "nvrtc",
            BackendService.VERSION,
            new Version(12, 9, 0),
            BackendService.FEATURES,
            List.of("sm_90", "odd(*)\\"),
            BackendService.FUNCTIONS,
            List.of("nvrtcVersion"));

    @Test
    void isMetWhenEveryPartIs() {
        Requirement all = Requirement.any()
                .backend(" NVRTC ")
                .version("[12.4,13)")
                .features("sm_90")
                .functions("nvrtcVersion")
                .filter("(Backplane.Version>=12.9)");

        assertThat(all.unmetBy(NVRTC)).isEmpty();
    }

    @Test
    void namesEachPartThatIsNotMet() {
        List<Finding> unmet = Requirement.any()
                .version("12.10")
                .functions("nvrtcVersion", "nvrtcNew")
                .unmetBy(NVRTC);

        assertThat(unmet)
                .extracting(Finding::code, Finding::message)
                .containsExactly(
                        tuple(Finding.Code.VERSION_MISMATCH, "nvrtc 12.9.0 does not have version 12.10 or newer"),
                        tuple(Finding.Code.MISSING_SYMBOL, "nvrtc 12.9.0 does not have the function nvrtcNew"));
    }

    @Test
    void takesFilterSyntaxInANameAsText() {
        assertThat(Requirement.any().features("odd(*)\\").unmetBy(NVRTC)).isEmpty();
        assertThat(Requirement.any().features("sm_*").unmetBy(NVRTC)).hasSize(1);
    }

    @Test
    void refusesBadSyntaxWithAnExample() {
        assertThatThrownBy(() -> Requirement.any().version(">=12")).hasMessageContaining("[12,13)");
        assertThatThrownBy(() -> Requirement.any().filter("a=b")).hasMessageContaining("LDAP filter such as");
    }
}
