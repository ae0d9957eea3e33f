package org.backplane.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserTextTest {
    private static final List<String> KNOWN = List.of("cuda", "cudart", "cudnn", "nvrtc", "zlib");

    @ParameterizedTest
    @CsvSource({"nvtrc, nvrtc", "ZLIB, zlib", "rtc, nvrtc", "cudn, cuda or cudnn"})
    void suggestsWhatIsNear(String typed, String expected) {
        assertThat(UserText.suggestion(typed, KNOWN)).hasValue("; did you mean " + expected + "?");
    }

    @Test
    void suggestsNothingForWhatIsFarOrHuge() {
        assertThat(UserText.suggestion("mooncake", KNOWN)).isEmpty();
        assertThat(UserText.suggestion("cuda".repeat(1_000_000), KNOWN)).isEmpty();
    }

    @Test
    void expandsOnlyALeadingTilde() {
        assertThat(UserText.path("~/lib")).isEqualTo(Path.of(System.getProperty("user.home"), "lib"));
        assertThat(UserText.path("/a/~/b")).isEqualTo(Path.of("/a/~/b"));
    }
}
