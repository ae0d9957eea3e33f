package org.backplane.nvidia.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CudaWheelTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"525.60.13, nvidia-cudnn-cu12", "575.57.08, nvidia-cudnn-cu12", "580.65.06, nvidia-cudnn-cu13"})
    void advisesTheBuildThatTheDriverRuns(String release, String wheel) throws IOException {
        Path file = Files.writeString(folder.resolve("version"), release + "\n");

        assertThat(CudaWheel.CUDNN.pipInstall(file)).isEqualTo("pip install " + wheel);
    }

    @Test
    void advisesBothWhereTheDriverIsUnknown() {
        assertThat(CudaWheel.NVRTC.pipInstall(folder.resolve("none")))
                .isEqualTo("pip install nvidia-cuda-nvrtc, or nvidia-cuda-nvrtc-cu12 for a driver older than 580");
    }
}
