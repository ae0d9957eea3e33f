package org.backplane.nvidia.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelSettingsTest {
    private static KernelSettings of(Map<String, String> settings, Map<String, String> environment) {
        return KernelSettings.of(key -> Optional.ofNullable(settings.get(key)), environment::get);
    }

    @ParameterizedTest
    @CsvSource({"1, true", "' TRUE ', true", "0, false", "'', false"})
    void transformerEnginesVariableDisablesIt(String value, boolean disabled) {
        assertThat(of(Map.of(), Map.of("NVTE_DISABLE_NVRTC", value)).disabled().isPresent())
                .isEqualTo(disabled);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "100, 100", "2k, 2048", "3 MB, 3000000", "1GiB, 1073741824"})
    void readsSizes(String value, long bytes) {
        assertThat(of(Map.of("cache.size", value), Map.of()).cacheBytes()).isEqualTo(bytes);
    }

    @Test
    void aBadValueNamesItsSetting() {
        assertThatThrownBy(() -> of(Map.of("cache.size", "lots"), Map.of()))
                .hasMessageContainingAll("backplane.kernels.cache.size is 'lots'", "500M");
    }

    @Test
    void headersComeFromTheSettingThenTheCompilersInstallThenTheToolkit(@TempDir Path folder) throws IOException {
        for (String place : List.of("named", "nvidia/cuda_runtime/include", "toolkit/include")) {
            Files.createFile(Files.createDirectories(folder.resolve(place)).resolve("cuda_runtime.h"));
        }
        Path compiler = folder.resolve("nvidia/cuda_nvrtc/lib");
        Map<String, String> environment = Map.of("CUDA_HOME", folder + "/toolkit");

        assertThat(CudaHeaders.find(of(Map.of("include", folder + "/named"), environment), compiler))
                .contains(folder.resolve("named"));
        assertThat(CudaHeaders.find(of(Map.of(), environment), compiler))
                .contains(folder.resolve("nvidia/cuda_runtime/include"));
        assertThat(CudaHeaders.find(of(Map.of(), environment), folder.resolve("elsewhere/alone/lib")))
                .contains(folder.resolve("toolkit/include"));
        assertThatThrownBy(() -> CudaHeaders.find(of(Map.of("include", folder.toString()), environment), compiler))
                .hasMessageContaining("has no cuda_runtime.h");
    }
}
