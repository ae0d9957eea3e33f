package org.backplane.tests.layering;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.backplane.runtime.Gate;
import org.junit.jupiter.api.Test;

/** The layering of the built bundles, and that each rule catches a planted fault. */
class LayeringTest {
    static final class NamesAVendor {
        static final String LIBRARY = "libcuda.so.1";
    }

    static final class HasANativeMethod {
        native void call();
    }

    static final class LoadsForJni {
        void start() {
            System.loadLibrary("z");
        }
    }

    static final class LoadsAtOnce {
        static final SymbolLookup ZLIB = open();

        private static SymbolLookup open() {
            return SymbolLookup.libraryLookup("libz.so.1", Arena.global());
        }
    }

    record UsesTheCallPath(Gate gate) {}

    record UsesAnSpi(org.backplane.device.spi.Holds holds) {}

    public interface Unmarked {}

    record UsesOsgi(org.osgi.framework.Bundle bundle) {}

    static final class ReadsProc {
        static final String MAPS = "/proc/self/maps";
    }

    @Test
    void theProductKeepsToItsLayers() throws Exception {
        List<Part> parts = Part.all();

        assertThat(parts).extracting(Part::name).contains("core/api", "core/shell-karaf", "nvidia/cuda");
        assertThat(Layering.faults(parts)).isEmpty();
    }

    @Test
    void eachRuleCatchesItsFault() throws Exception {
        Map<String, Part> parts = new HashMap<>();
        Part.all().forEach(part -> parts.put(part.name(), part));
        parts.get("core/loader").headers().putValue("Import-Package", "org.backplane.device");
        parts.get("device/api").headers().putValue("Import-Package", "org.backplane.collective");
        parts.get("nvidia/cudnn").headers().putValue("Import-Package", "org.backplane.nvidia.cuda");
        parts.get("nvidia/nccl").headers().putValue("Export-Package", "org.backplane.nvidia.nccl");
        parts.get("ascend/hccl").headers().putValue("Require-Bundle", "org.backplane.ascend.runtime");
        parts.get("device/host").entries().put("blob", "\177ELF".getBytes(UTF_8));
        plant(parts.get("core/shell"), "shell/A", NamesAVendor.class);
        plant(parts.get("device/host"), "device/host/B", HasANativeMethod.class);
        plant(parts.get("device/host"), "device/host/C", LoadsForJni.class);
        plant(parts.get("device/host"), "tests/layering/LayeringTest$LoadsAtOnce", LoadsAtOnce.class);
        plant(parts.get("device/host"), "device/host/D", UsesTheCallPath.class);
        plant(parts.get("nvidia/shell"), "nvidia/shell/E", UsesAnSpi.class);
        plant(parts.get("nvidia/api"), "nvidia/F", UsesAnSpi.class);
        plant(parts.get("nvidia/api"), "nvidia/G", Unmarked.class);

        plant(parts.get("core/engine"), "engine/H", UsesOsgi.class);
        plant(parts.get("core/engine"), "engine/I", ReadsProc.class);
        plant(parts.get("core/api"), "spi/J", UsesTheCallPath.class);
        for (int count = 0; count < 37; count++) {
            plant(parts.get("device/host"), "device/host/large/K" + count, Unmarked.class);
        }
        parts.keySet()
                .removeAll(
                        Set.of("core/osgi", "core/linux", "module/tvm-ffi")); // The largest, which only cost time here.

        assertThat(Layering.faults(List.copyOf(parts.values())))
                .map(fault -> fault.replaceAll("org.backplane.", ""))
                .contains(
                        "core/loader imports device, which is in no api bundle below it",
                        "device/api imports collective, which is in no api bundle below it",
                        "nvidia/cudnn imports nvidia.cuda, which is in no api bundle below it",
                        "nvidia/nccl exports [nvidia.nccl], and is no api bundle",
                        "ascend/hccl has the header Require-Bundle",
                        "device/host ships native code: blob",
                        "shell/A is in the core, and names cuda",
                        "device/host/B.call uses JNI",
                        "device/host/C.start uses JNI",
                        "tests/layering/LayeringTest$LoadsAtOnce.<clinit> loads a library",
                        "device/host/D is not generated, and uses runtime/Gate",
                        "nvidia/shell/E is in no backend, and uses device/spi/Holds",
                        "nvidia/F is for applications, and uses device/spi/Holds",
                        "engine/H is in the engine, and names org/osgi/framework",
                        "engine/I is in the engine, and names /proc",
                        "spi is in a cycle of packages",
                        "device/host/large has over 36 classes",
                        "nvidia/G is exported, and neither @ProviderType nor @ConsumerType");
    }

    private static void plant(Part part, String as, Class<?> type) throws IOException {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            part.entries().put("org/backplane/" + as + ".class", in.readAllBytes());
        }
    }
}
