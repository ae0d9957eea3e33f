package org.backplane.resolver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private static Settings of(String key, String value) {
        return new Settings(Map.of(key, value)::get, _ -> null);
    }

    @Test
    void propertiesComeBeforeTheEnvironmentUnlessBlank() {
        Map<String, String> environment = Map.of("BACKPLANE_TVM_FFI_LIBRARY", "/env", "BACKPLANE_CUDA_LIBRARY", "/env");
        Settings settings = new Settings(
                Map.of("backplane.cuda.library", "/property", "backplane.tvm-ffi.library", " ")::get, environment::get);

        assertThat(settings.library("cuda")).hasValue(Path.of("/property"));
        assertThat(settings.library("tvm-ffi")).hasValue(Path.of("/env"));
        assertThat(settings.library("nccl")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/my libs/a", " /my libs/a\r", "\uFEFF/my libs/a", "\"/my libs/a\"", "'/my libs/a' \r\n"})
    void readsAPathAsPeopleSaveIt(String value) {
        assertThat(of("backplane.cuda.library", value).library("cuda")).hasValue(Path.of("/my libs/a"));
    }

    @Test
    void anEmptyItemOfThePathIsNotTheWorkingFolder() {
        assertThat(of("backplane.library.path", ":/a: /b ::").libraryPath())
                .containsExactly(Path.of("/a"), Path.of("/b"));
    }

    @Test
    void aValueThatIsNoPathIsAFinding() {
        assertThatThrownBy(() -> of("backplane.cuda.library", "/a\0b").library("cuda"))
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContaining("backplane.cuda.library is not a path");
    }

    @ParameterizedTest
    @CsvSource({
        "3s, 3000",
        "500ms, 500",
        "' 1.5 S ', 1500",
        "2m, 120000",
        "0, 0",
        "3, 2000",
        "-1s, 2000",
        "999999999h, 31536000000"
    })
    void readsDurationsAndKeepsTheDefaultForBadOnes(String value, long millis) {
        assertThat(of("backplane.swap.grace", value).grace()).isEqualTo(Duration.ofMillis(millis));
    }

    @ParameterizedTest
    @CsvSource({"false, false", "' FALSE ', false", "no, false", "0, false", "True, true", "maybe, true"})
    void readsSwitches(String value, boolean enabled) {
        assertThat(of("backplane.cuda.enabled", value).isEnabled("cuda")).isEqualTo(enabled);
    }
}
