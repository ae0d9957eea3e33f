package org.backplane.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.backplane.api.Contract;
import org.backplane.runtime.Platform;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.BundleWiring;

/** Every bundle in stock Felix and Equinox, wired as in production. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class FrameworksTest {
    private static final List<String> CORE =
            List.of("org.backplane.api", "org.backplane.loader", "org.backplane.resolver");

    @TempDir
    Path folder;

    @BeforeEach
    void needsLinux() {
        Needs.require(Platform.current().isPresent(), "needs Linux");
    }

    private static List<Bundle> install(PlainFramework framework) throws Exception {
        List<Bundle> bundles = new ArrayList<>();
        for (Path jar : PlainFramework.jars()) {
            bundles.add(framework.context().installBundle(jar.toUri().toString()));
        }
        return bundles;
    }

    @ParameterizedTest
    @ValueSource(strings = {"Felix", "Equinox"})
    void theBundlesStartInAnyOrderAndDeclareWhatTheirManifestsSay(String name) throws Exception {
        try (PlainFramework framework = new PlainFramework(name, folder)) {
            List<Bundle> bundles = install(framework);
            Map<String, Object> promised = new TreeMap<>();
            for (Bundle bundle : bundles) {
                bundle.adapt(BundleRevision.class)
                        .getDeclaredCapabilities(Contract.BACKEND_NAMESPACE)
                        .forEach(each -> promised.put(
                                (String) each.getAttributes().get(Contract.BACKEND_NAMESPACE),
                                new TreeSet<>((List<?>) each.getAttributes().getOrDefault("contracts", List.of()))));
            }
            for (int seed = 0; seed < 4; seed++) {
                Collections.shuffle(bundles, new Random(seed + name.length()));
                for (Bundle bundle : bundles) {
                    bundle.start();
                }

                assertThat(framework.run("checksum:crc32 a")).isEqualTo("e8b7be43 (zlib)\n");
                Map<String, Object> declared = new TreeMap<>();
                for (JsonNode backend : new ObjectMapper().readTree(framework.run("backend:list --json"))) {
                    Set<String> contracts = new TreeSet<>();
                    backend.get("contracts").forEach(contract -> contracts.add(contract.asText()));
                    declared.put(backend.get("name").asText(), contracts);
                }
                assertThat(declared).as("bnd.bnd beside each backend's pom.xml").isEqualTo(promised);

                for (Bundle bundle : bundles) {
                    bundle.stop();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Felix", "Equinox"})
    void refreshesAndRestartsKeepTheOperatorsChoicesAndLeakNothing(String name) throws Exception {
        Path kernel = Files.write(folder.resolve("kernel.so"), Built.kernel(folder, 1));
        List<WeakReference<ClassLoader>> old = new ArrayList<>();

        refresh(name, kernel, old);
        assertThat(Files.readString(Path.of("/proc/self/maps")))
                .doesNotContain(folder.resolve("cache").toString());
        restart(name, kernel, old);

        while (Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().startsWith("Backplane"))) {
            Thread.sleep(10);
        }
        assertCollected(old);
    }

    private void refresh(String name, Path kernel, List<WeakReference<ClassLoader>> old) throws Exception {
        try (PlainFramework framework = new PlainFramework(name, folder)) {
            for (Bundle bundle : install(framework)) {
                bundle.start();
            }
            framework.run("backend:prefer java-checksum; backend:disable local-transfer");
            for (String core : CORE.reversed()) {
                use(framework, kernel, old);
                framework.refresh(framework.bundle(core));
            }
            assertCollected(old);
            use(framework, kernel, old);
        }
    }

    private void restart(String name, Path kernel, List<WeakReference<ClassLoader>> old) throws Exception {
        try (PlainFramework framework = new PlainFramework(name, folder)) {
            use(framework, kernel, old);
        }
    }

    private static void use(PlainFramework framework, Path kernel, List<WeakReference<ClassLoader>> old)
            throws Exception {
        assertThat(framework.run(
                        "backend:list; checksum:crc32 a; module:load k " + kernel + "; module:call --json k shift 1"))
                .containsPattern("zlib +AVAILABLE")
                .containsPattern("local-transfer +DISABLED")
                .contains("e8b7be43 (java)", "{\"result\":2,");
        for (String core : CORE) {
            old.add(new WeakReference<>(
                    framework.bundle(core).adapt(BundleWiring.class).getClassLoader()));
        }
    }

    private static void assertCollected(List<WeakReference<ClassLoader>> loaders) throws InterruptedException {
        for (int attempt = 0; attempt < 600 && loaders.stream().anyMatch(each -> each.get() != null); attempt++) {
            System.gc();
            Thread.sleep(100);
        }
        assertThat(loaders.stream().map(each -> String.valueOf(each.get()))).containsOnly("null");
    }
}
