package org.backplane.example.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.backplane.device.Accelerator;
import org.backplane.embedded.Backplane;
import org.backplane.embedded.junit.BackplaneExtension;
import org.backplane.module.DataType;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The code that the README and the page on embedding show. */
@EnabledOnOs(OS.LINUX)
class FirstStepsTest {
    @TempDir
    Path folder;

    @Test
    void aKernelIsLoadedAndCalled() throws Exception {
        assertThat(scaleWith(ScaleKernel.compile(folder, "2.0f"))).containsExactly(2, 4, 6);
    }

    private static float[] scaleWith(Path library) throws Exception {
        try (Backplane backplane = Backplane.start()) {
            Modules modules = backplane.get(Modules.class);
            modules.load("scale", library);
            Tensor y = Tensor.allocate(DataType.FLOAT32, 3);
            modules.module("scale").function("scale").call(Tensor.copyOf(new float[] {1, 2, 3}), y);
            return y.toFloats();
        }
    }

    @Test
    void aBuilderTakesSettingsAndADeployFolder() throws Exception {
        Path kernels = Files.createDirectory(folder.resolve("kernels"));
        Files.move(ScaleKernel.compile(folder, "2.0f"), kernels.resolve("libscale.so"));

        try (Backplane backplane = Backplane.builder()
                .setting("backplane.require", "module:scale")
                .deploy(kernels)
                .start()) {

            assertThat(backplane.get(Modules.class).module("scale").functions()).containsExactly("scale");
        }
    }

    @Nested
    @ExtendWith(BackplaneExtension.class)
    class DeviceTest {
        @Test
        void thereIsADevice(Accelerator accelerator) {
            assertThat(accelerator.devices()).isNotEmpty();
        }
    }
}
