package org.backplane.engine.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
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
    void theConfigurationComesFirstAndABadValueKeepsTheOneBefore() {
        Settings settings = of(Settings.GRACE, "1s");

        assertThat(settings.configure(Map.of(Settings.GRACE, "5s"))).containsExactly(Settings.GRACE);
        assertThat(settings.configure(Map.of(Settings.GRACE, "soon"))).isEmpty();
        assertThat(settings.grace()).hasSeconds(5);
        settings.configure(Map.of());
        assertThat(settings.grace()).hasSeconds(1);
    }

    private static Settings restarted(Path folder) {
        Settings settings = new Settings(_ -> null, _ -> null);
        settings.keepChoices(Optional.of(folder));
        return settings;
    }

    @Test
    void aChoiceOutlastsARestartUntilItsSettingChanges(@TempDir Path folder) {
        Settings before = restarted(folder);
        before.configure(Map.of(Settings.PREFER, "cuda"));
        before.choose(Settings.PREFER, "ascend");
        before.choose(Settings.enabledKey("nccl"), "false");

        Settings after = restarted(folder);
        after.configure(Map.of(Settings.PREFER, "cuda"));
        assertThat(after.preference()).containsExactly("ascend");
        assertThat(after.isEnabled("nccl")).isFalse();

        after.configure(Map.of(Settings.PREFER, "host", Settings.enabledKey("nccl"), "true"));
        after.configure(Map.of(Settings.PREFER, "cuda"));
        assertThat(after.preference()).containsExactly("cuda");
        assertThat(restarted(folder).isEnabled("nccl")).isTrue();
    }

    @Test
    void choicesInTheFirstReleasesFormatHold(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("choices.properties"), """
                #Written by backend:enable, backend:disable and backend:prefer
                backplane.nccl.enabled=false
                backplane.nccl.enabled.over=
                backplane.prefer=ascend
                backplane.prefer.over=cuda
                format=1
                """);

        Settings settings = restarted(folder);
        settings.configure(Map.of(Settings.PREFER, "cuda"));

        assertThat(settings.isEnabled("nccl")).isFalse();
        assertThat(settings.preference()).containsExactly("ascend");
    }

    @Test
    void choicesOfAnotherFormatAreIgnored(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("choices.properties"), "format=2\nbackplane.nccl.enabled=false\n");

        assertThat(restarted(folder).isEnabled("nccl")).isTrue();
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
