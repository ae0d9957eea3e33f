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

    @ParameterizedTest
    @CsvSource({"0, 0", "4_096, 4096", "12 b, 12", "500M, 524288000", "16MiB, 16777216", "3mb, 3000000", "1Ki, 1024"})
    void readsSizes(String typed, long bytes) {
        assertThat(UserText.bytes(typed)).hasValue(bytes);
    }

    @ParameterizedTest
    @CsvSource({"''", "-1", "1.5G", "M", "12 parsecs", "999999999999T"})
    void readsNoSizeFromOtherText(String typed) {
        assertThat(UserText.bytes(typed)).isEmpty();
    }

    @Test
    void expandsOnlyALeadingTilde() {
        assertThat(UserText.path("~/lib")).isEqualTo(Path.of(System.getProperty("user.home"), "lib"));
        assertThat(UserText.path("/a/~/b")).isEqualTo(Path.of("/a/~/b"));
    }
}
