package org.backplane.tests.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.api.BackendUnavailableException;
import org.backplane.device.Accelerator;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk cache and the manager's settings, on the real NVRTC with no driver. */
class KernelCacheTest {
    private static final Program PROGRAM = Program.of(
                    "#include \"factor.h\"\n__global__ void scale(int* x) { *x *= FACTOR; }")
            .withNameExpressions("scale");
    private static final Program COMPLETE = PROGRAM.withHeader("factor.h", "#define FACTOR 1234");

    @TempDir
    Path folder;

    private Container container;

    private KernelManager start(String... settings) throws Exception {
        stop();
        Map<String, String> all = new HashMap<>(Map.of(
                "backplane.nvrtc.library", Needs.wheel("nvidia-cuda-nvrtc").toString()));
        for (int i = 0; i < settings.length; i += 2) {
            all.put(settings[i], settings[i + 1]);
        }
        container = new Container(folder, all, Accelerator.class, Nvrtc.class);
        for (String bundle : List.of("device-api", "nvidia-api", "nvidia-nvrtc", "nvidia-kernels")) {
            container.built("backplane-" + bundle);
        }
        return container.service(KernelManager.class);
    }

    @AfterEach
    void stop() throws Exception {
        if (container != null) {
            container.close();
        }
    }

    @Test
    void hitsAfterARestartAndMissesOnAnyChange() throws Exception {
        KernelManager.Build first = start().build(COMPLETE);
        KernelManager kernels = start();
        KernelManager.Build again = kernels.build(COMPLETE);

        assertThat(List.of(first.cached(), again.cached())).containsExactly(false, true);
        assertThat(again.program()).usingRecursiveComparison().isEqualTo(first.program());
        assertThat(List.of(
                        PROGRAM.withHeader("factor.h", "#define FACTOR 4321"),
                        COMPLETE.withOptions("-DUNUSED"),
                        COMPLETE.withArchitecture("sm_90"),
                        COMPLETE.withFileName("other.cu")))
                .noneMatch(changed -> kernels.build(changed).cached());

        Path include = Files.createDirectory(folder.resolve("my héaders"));
        Program onDisk = PROGRAM.withOptions("-I" + include);
        Files.writeString(include.resolve("factor.h"), "#include \"inner.h\"");
        for (String factor : List.of("1111", "2222")) {
            Files.writeString(include.resolve("inner.h"), "#define FACTOR " + factor);
            assertThat(kernels.build(onDisk).program().code()).asString(UTF_8).contains(factor);
            assertThat(kernels.build(onDisk).cached()).isTrue();
        }

        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder.resolve("cache/backend-kernels"))) {
            for (Path entry : entries) {
                Files.writeString(entry, "damaged");
            }
        }
        assertThat(kernels.build(COMPLETE).cached()).isFalse();
        assertThat(kernels.build(COMPLETE).cached()).isTrue();
    }

    @Test
    void theCommandSharesTheCacheBetweenProcessesUnlessTheVariableDisablesIt() throws Exception {
        Files.writeString(folder.resolve("k.cu"), "__global__ void k() {}");
        Launch launch = new Launch(folder).with("BACKPLANE_NVRTC_LIBRARY", Needs.wheel("nvidia-cuda-nvrtc"));
        List<Boolean> cached = new ArrayList<>();
        for (int disabled : List.of(0, 0, 1)) {
            launch.with("NVTE_DISABLE_NVRTC", disabled);
            cached.add(launch.run("-c", "rtc:compile --json k.cu k")
                    .json()
                    .getFirst()
                    .get("cached")
                    .asBoolean());
        }

        assertThat(cached).containsExactly(false, true, false);
    }

    @Test
    void theSettingTurnsCompilingOff() throws Exception {
        KernelManager kernels = start("backplane.kernels.compile", " False\r");

        assertThat(kernels.isEnabled()).isFalse();
        assertThatThrownBy(() -> kernels.compile("label", "scale", COMPLETE))
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContaining("turned off by backplane.kernels.compile");
    }
}
