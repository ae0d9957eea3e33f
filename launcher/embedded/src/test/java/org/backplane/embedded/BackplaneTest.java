package org.backplane.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.ascend.Hccl;
import org.backplane.collective.Collectives;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.example.checksum.Checksum;
import org.backplane.module.Modules;
import org.backplane.nvidia.Nvrtc;
import org.backplane.testkit.CCompiler;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class BackplaneTest {
    private static final Path BUNDLES = Path.of("../main/target/backplane/bundles");

    @TempDir
    Path folder;

    private Backplane.Builder builder() {
        return Backplane.builder()
                .setting("backplane.cache", folder.resolve("cache").toString())
                .setting("backplane.probe.timeout", "100s");
    }

    private static Path example(String name) {
        return BUNDLES.resolve("backplane-example-checksum-" + name + ".jar");
    }

    @Test
    void everyFamilysContractHasTheApplicationsOwnType() {
        try (Backplane backplane =
                builder().setting("Backplane.NVRTC.library", "/nowhere").start()) {
            for (Class<?> contract : List.of(Collectives.class, Hccl.class, TransferAgents.class, Modules.class)) {
                assertThat(backplane.get(contract)).isInstanceOf(contract).isSameAs(backplane.get(contract));
            }
            try (Buffer buffer = backplane.get(Accelerator.class).device(0).allocate(64)) {
                assertThat(buffer.byteSize()).isEqualTo(64);
            }
            assertThatThrownBy(backplane.get(Nvrtc.class)::version)
                    .isInstanceOf(BackendUnavailableException.class)
                    .hasMessageContaining("/nowhere does not exist");
            assertThatThrownBy(() -> backplane.get(Checksum.class))
                    .hasMessageContainingAll("no bundle declares the contract", "Checksum", "fix:");
        }
    }

    @Test
    void aContractOfTheApplicationsOwnComesFromTheBuilderOrTheDeployFolder() throws Exception {
        byte[] text = "a".getBytes(UTF_8);
        try (Backplane backplane = builder()
                .bundle(example("zlib"))
                .bundle(example("api").toUri().toURL())
                .start()) {
            assertThat(backplane.get(Checksum.class).crc32(text)).isEqualTo(0xe8b7be43L);
            assertThat(backplane.get(BackendResolver.class).reload("zlib").generations())
                    .hasSize(2);
            assertThat(backplane.get(Checksum.class).engine()).isEqualTo("zlib");
        }
        Path deploy = Files.createDirectory(folder.resolve("my deploy"));
        Files.copy(example("api"), deploy.resolve("api.jar"));
        Files.copy(example("java"), deploy.resolve("java.jar"));
        try (Backplane backplane = builder().deploy(deploy).start()) {
            assertThat(backplane.get(Checksum.class).engine()).isEqualTo("java");
        }
    }

    @Test
    void closingLeavesNoThreadNoLibraryAndTheStandardStreams() throws Exception {
        Path deploy = folder.resolve("deploy");
        CCompiler.compile("shift.c", deploy.resolve("libshift.so"), "-DSHIFT=100");
        PrintStream out = System.out;
        InputStream in = System.in;
        Set<Thread> before = Thread.getAllStackTraces().keySet();

        Backplane backplane =
                builder().deploy(deploy).etc(folder.resolve("etc")).start();
        Modules modules = backplane.get(Modules.class);
        assertThat(modules.module("shift").function("shift").call(1)).isEqualTo(101L);
        assertThat(System.out).isSameAs(out);
        assertThat(System.in).isSameAs(in);
        backplane.close();
        backplane.close();

        Set<Thread> started = new HashSet<>(Thread.getAllStackTraces().keySet());
        started.removeAll(before);
        // What the JDK keeps for the whole JVM: its process reaper, a cleaner, and the common pool.
        started.removeIf(thread -> thread.getClass().getName().startsWith("jdk.internal.")
                || thread.getName().startsWith("ForkJoinPool.commonPool"));
        for (Thread thread : started) {
            assertThat(thread.join(Duration.ofSeconds(10)))
                    .as("%s ends", thread)
                    .isTrue();
        }
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(folder.toString());
        assertThatThrownBy(() -> backplane.get(Modules.class)).hasMessage("Backplane has been closed");
        assertThatThrownBy(modules::list).isInstanceOf(BackplaneException.class);
    }

    @Test
    void aStateFolderHasOneOwnerAndKeepsItsChoices() throws Exception {
        Path etc = Files.createDirectory(folder.resolve("etc"));
        Files.writeString(etc.resolve("org.backplane.cfg"), "\uFEFFBackplane.state = " + folder.resolve("s") + "\r\n");
        Backplane.Builder builder =
                builder().setting("backplane.state", folder.resolve("s").toString());
        try (Backplane first = builder.start()) {
            first.get(BackendResolver.class).disable("host");

            assertThatThrownBy(builder().etc(etc)::start)
                    .hasMessageContainingAll(folder.resolve("s") + " belongs to a running Backplane application");
        }
        try (Backplane second = builder.start()) {
            assertThat(second.get(BackendResolver.class).awaitBackend("host").state())
                    .isEqualTo(BackendStatus.State.DISABLED);
        }
    }

    @Test
    void aBadBundleFailsTheStartByNameAndLeavesNothingRunning() throws Exception {
        Path text = Files.writeString(folder.resolve("text.jar"), "no jar");
        String state = folder.resolve("state").toString();

        assertThatThrownBy(builder().setting("backplane.state", state).bundle(text)::start)
                .hasMessageContaining("text.jar cannot be installed");
        assertThatThrownBy(builder().setting("backplane.state", state).bundle(folder.resolve("none.jar"))::start)
                .hasMessageContaining("none.jar is not a file");
        assertThatThrownBy(builder().setting("backplane.state", state).bundle(example("zlib"))::start)
                .isInstanceOf(BackplaneException.class)
                .hasMessageContaining("org.backplane.example.checksum");
    }
}
