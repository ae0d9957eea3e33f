package org.backplane.tests.module;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.SERVING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.Finding;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.runtime.Platform;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

/** Swaps of modules, by name and by bundle. */
@Tag("optimised")
class ModuleSwapTest extends InModules {
    private static Path first;
    private static Path second;

    interface Kernels {
        long version();

        double scale(double x);
    }

    @BeforeAll
    static void load() throws Exception {
        first = compile("plain.c", "v1/libplain.so", 1);
        second = compile("plain.c", "v2/libplain.so", 2);
        start(Map.of("backplane.tvm-ffi.library", folder.resolve("none").toString()));
    }

    @Test
    void aSwapKeepsWhatIsBoundAndPinned() throws Exception {
        Path file = Files.copy(first, folder.resolve("libswapped.so"));
        Path lacking = compile("plain.c", "liblacking.so", 3, "-DNO_SCALE");
        Path changed = compile("plain.c", "libchanged.so", 4, "-DSCALE_TYPE=\"int\"");
        modules.load("swapped", file);
        KernelModule module = modules.module("swapped");
        Kernels kernels = module.bind(Kernels.class);
        KernelFunction old;
        try (KernelModule pinned = module.pin()) {
            old = pinned.function("version");
        }

        Files.write(file, Files.readAllBytes(second)); // In place.
        assertThat(kernels.version()).isEqualTo(1);
        modules.load("swapped", file);

        assertThat(List.of(kernels.version(), old.call())).containsExactly(2L, 1L);
        assertThat(generations("swapped")).containsExactly(DRAINING, SERVING);
        old.close();
        await(() -> generations("swapped").getFirst() == UNLOADED);
        assertThatThrownBy(old::call).isInstanceOf(IllegalStateException.class);
        assertThat(refusal(() -> modules.load("swapped", lacking)).message()).contains("lacks scale");
        assertThat(refusal(() -> modules.load("swapped", changed)).message())
                .contains("from (float) -> float to (int) -> float");
        container.resolver().reload("modules");
        assertThat(kernels.scale(3)).isEqualTo(6);

        module.close();
        assertThatThrownBy(kernels::version).isInstanceOf(IllegalStateException.class);
        modules.load("swapped", lacking);
        try (KernelModule last = modules.module("swapped");
                KernelFunction version = last.function("version")) {
            assertThat(version.call((Object[]) null)).isEqualTo(3L);
            modules.unload("swapped");
            assertThatThrownBy(version::call).isInstanceOf(BackendRetiredException.class);
        }
    }

    @Test
    void fiveHundredSwapsUnderLoadFailNoCallAndLeakNoMapping() throws Exception {
        Path file =
                Files.copy(first, Files.createDirectory(folder.resolve("busy")).resolve("libbusy.so"));
        modules.load("busy", file);
        try (KernelModule module = modules.module("busy");
                KernelFunction version = module.function("version")) {
            Kernels kernels = module.bind(Kernels.class);
            try (Load load = new Load(
                    1,
                    () -> assertThat(kernels.scale(1) + (Long) version.call()).isBetween(2.0, 4.0))) {
                for (int swap = 1; swap <= 500; swap++) {
                    modules.load("busy", Files.copy(swap % 2 == 0 ? first : second, file, REPLACE_EXISTING));
                    assertThat(kernels.version()).isEqualTo(1 + swap % 2);
                    load.awaitCalls(2);
                }
            }
        }
        modules.unload("busy");

        await(() -> mapped("libbusy.so").isEmpty());
        await(() -> Stream.of(folder.resolve("cache/copies").toFile().listFiles())
                .noneMatch(copy -> Files.exists(copy.toPath().resolve("libbusy.so"), LinkOption.NOFOLLOW_LINKS)));
    }

    private static InputStream bundle(String header, Path library) throws Exception {
        return bundle("kernels", header, library);
    }

    private static InputStream bundle(String name, String header, Path library) throws Exception {
        Manifest manifest = new Manifest();
        Map.of(
                        "Manifest-Version",
                        "1.0",
                        "Bundle-ManifestVersion",
                        "2",
                        "Bundle-SymbolicName",
                        name,
                        KernelModule.HEADER,
                        header)
                .forEach(manifest.getMainAttributes()::putValue);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream jar = new JarOutputStream(bytes, manifest)) {
            jar.putNextEntry(new ZipEntry(Platform.require().bundleFolder() + "libplain.so"));
            Files.copy(library, jar);
        }
        return new ByteArrayInputStream(bytes.toByteArray());
    }

    @Test
    void anUnstartedBundleSwapsAtEachUpdateAndThenLeavesItsNameToAnother() throws Exception {
        String header = "wanted;library=libplain.so";
        Bundle owner = container.context().installBundle("test:owner", bundle("owner", header, first));
        Bundle heir = container.context().installBundle("test:heir", bundle("heir", header, second));
        assertThat(call("wanted", "version")).isEqualTo(1L);
        for (int update = 1; update <= 20; update++) {
            owner.update(bundle("owner", header, update % 2 == 0 ? first : second));
            assertThat(call("wanted", "version")).isEqualTo(1L + update % 2);
        }
        owner.uninstall();
        assertThat(call("wanted", "version")).isEqualTo(2L);
        heir.uninstall();
    }

    @Test
    void aBundleLoadsSwapsAndRetiresItsKernels() throws Exception {
        String header = "deployed ; library=\"libplain.so\", absent";
        String filter = "(" + KernelModule.NAME + "=deployed)";
        Bundle bundle = container.context().installBundle("test:kernels", bundle(header, first));
        assertThat(call("deployed", "version")).isEqualTo(1L);
        assertThat(refusal(() -> modules.module("absent")).message()).contains("has no native/", "libabsent.so");
        bundle.start();
        Kernels kernels = container.service(KernelModule.class, filter).bind(Kernels.class);

        try (Load _ = new Load(1, kernels::version)) {
            bundle.update(bundle(header, second));
            assertThat(call("deployed", "version")).isEqualTo(2L);
            bundle.update(bundle(header, Files.writeString(folder.resolve("broken"), "no library")));
            assertThat(modules.status("deployed").findings())
                    .extracting(Finding::code)
                    .containsExactly(Finding.Code.NOT_A_LIBRARY);
            assertThat(kernels.version()).isEqualTo(2);
        }
        bundle.update(bundle(header, first));
        bundle.stop();
        assertThatThrownBy(() -> modules.module("deployed")).hasMessageContaining("there is no module");
        bundle.start();
        assertThat(call("deployed", "version")).isEqualTo(1L);

        // The backend's own update ends every module, and those from bundles come back.
        try (KernelModule before = modules.module("deployed");
                KernelModule pinned = before.pin()) {
            container.built("backplane-module-tvm-ffi").update();
            assertThatThrownBy(before::parts).isInstanceOf(BackendRetiredException.class);
            assertThatThrownBy(pinned::parts).isInstanceOf(BackendRetiredException.class);
        }
        assertThat(call("deployed", "version")).isEqualTo(1L);

        bundle.uninstall();
        assertThat(modules.list()).noneMatch(module -> module.name().equals("deployed"));
        assertThat(container.references(KernelModule.class, filter)).isEmpty();
    }

    @Test
    void theBackendsUpdatesLeaveNoFunctionPointers() throws Exception {
        modules.load("brief", first);
        long ofOne = upcallStubs();
        assertThat(ofOne).isPositive();
        for (int update = 0; update < 3; update++) {
            container.built("backplane-module-tvm-ffi").update();
            modules.load("brief", first);
        }
        modules.unload("brief");

        await(() -> upcallStubs() <= ofOne);
    }

    @Test
    void functionPointersOutlastADeploymentThatTheBackendLeavesBehind() throws Exception {
        Path probing = folder.resolve("probing");
        String waiting =
                "-DON_LOAD=if (getenv(\"BACKPLANE_PROBE\")) { fclose(fopen(\"%1$s\", \"w\")); while (!access(\"%1$s\", F_OK)) usleep(1000); }"
                        .formatted(probing);
        Path slow = compile("plain.c", "libslow.so", 1, "-includestdlib.h", "-includeunistd.h", waiting);
        Bundle bundle =
                container.context().installBundle("test:slow", bundle("slow", "slow;library=libplain.so", slow));
        await(() -> Files.exists(probing));

        container.resolver().disable("modules");
        try {
            assertThat(upcallStubs()).isPositive();
            Files.delete(probing);
            await(() -> upcallStubs() == 0);
        } finally {
            bundle.uninstall();
            container.resolver().enable("modules");
        }
    }
}
