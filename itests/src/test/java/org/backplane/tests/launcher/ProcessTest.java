package org.backplane.tests.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.backplane.runtime.Platform;
import org.backplane.testkit.Background;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher as a process: its signals, what it preloads, and what it leaves behind. */
class ProcessTest {
    @TempDir
    Path folder;

    private Launch launch;

    @BeforeEach
    void prepare() throws Exception {
        Needs.require(Platform.current().isPresent(), "needs Linux");
        launch = new Launch(folder).with("BACKPLANE_STATE", folder.resolve("kept"));
    }

    private void assertNoServer(String reason) throws Exception {
        Launch.Outcome outcome = launch.run("client", "-c", "backend:health");
        assertThat(outcome.status()).isEqualTo(3);
        assertThat(outcome.err()).contains("no server answers in " + folder.resolve("kept"), reason, "fix: ");
    }

    @Test
    void theNextStartReplacesAKilledServersSocketAndStorage() throws Exception {
        assertNoServer("none is running");
        Running.server(launch).close();
        assertNoServer("left its socket behind");
        assertThat(launch.temporary()).isNotEmptyDirectory();

        try (Running server = Running.server(launch);
                Running waiting = Running.start(launch, "client", "-c", "echo in; while { true } { }")) {
            waiting.output().await("in");

            assertThat(server.terminate()).isZero();
            assertThat(waiting.process().waitFor()).isIn(1, 3);
        }
        assertThat(launch.temporary()).isEmptyDirectory();
        assertThat(folder.resolve("kept/socket")).doesNotExist();
    }

    @Test
    void commandsThatShareAStateFolderTakeTurnsAndLoseNoChoice() throws Exception {
        List<String> backends = List.of("host", "zlib");
        List<Background<Launch.Outcome>> runs = backends.stream()
                .map(name -> Background.call(() -> launch.run("-c", "backend:disable --json " + name)))
                .toList();
        for (Background<Launch.Outcome> run : runs) {
            assertThat(run.result().json()).hasSize(1);
        }

        assertThat(Files.readString(folder.resolve("kept/choices.properties"))).contains(backends);
    }

    @Test
    void sigtermEndsAServerWhoseStartWaitsForAHangingProbe() throws Exception {
        Needs.cCompiler();
        Path mark = folder.resolve("hangs");
        CCompiler.compile("deploy/hanging.c", folder.resolve("deploy/libk.so"), "-DMARK=\"" + mark + "\"");
        launch.with("BACKPLANE_DEPLOY", folder.resolve("deploy"))
                .with("BACKPLANE_PROBE_TIMEOUT", "1h")
                .with("BACKPLANE_SWAP_DRAIN", "1h");
        try (Running server = Running.start(launch, "server")) {
            while (!Files.exists(mark)) {
                Thread.sleep(20);
            }
            List<ProcessHandle> probes = server.process().descendants().toList();

            assertThat(server.terminate()).isZero();

            assertThat(server.output().await("Backplane has stopped")).doesNotContain("\tat ");
            assertThat(probes).isNotEmpty().noneMatch(ProcessHandle::isAlive);
        }
        assertThat(launch.temporary()).isEmptyDirectory();
    }

    @Test
    void aFullDiskFailsTheCommandAndAReaderThatHasLeftDoesNot() throws Exception {
        List<String> command = List.of("sh", Launch.script(), "-c", "echo one; echo two");
        Process full =
                launch.builder(command).redirectOutput(new File("/dev/full")).start();
        assertThat(new String(full.getErrorStream().readAllBytes(), UTF_8)).startsWith("the output could not be");
        assertThat(full.waitFor()).isEqualTo(1);

        Process unread = launch.builder(command).start();
        unread.getInputStream().close();
        assertThat(unread.waitFor()).isZero();
    }

    @Test
    void theJvmsOwnWarningsStayOutOfTheCommandsOutput() throws Exception {
        // The first warns through the JVM's log, and the second prints through its older stream.
        launch.with("JAVA_OPTS", "-Xlog:gc+os+jni:file=jvm.log -XX:+PrintCommandLineFlags");

        Launch.Outcome outcome = launch.run("-c", "echo alone");

        assertThat(outcome.out()).isEqualTo("alone\n");
        assertThat(outcome.err()).contains("No tag set matches", "-XX:MaxHeapSize=");
    }

    @Test
    void aBundleWithAMavenVersionIsRefusedWithTheFormThatOsgiTakes() throws Exception {
        Manifest manifest = new Manifest();
        Map.of(
                        "Manifest-Version", "1.0",
                        "Bundle-ManifestVersion", "2",
                        "Bundle-SymbolicName", "mine",
                        "Bundle-Version", "1.0.0-SNAPSHOT")
                .forEach(manifest.getMainAttributes()::putValue);
        new JarOutputStream(Files.newOutputStream(folder.resolve("mine.jar")), manifest).close();

        for (String command : List.of("install mine.jar", "update org.backplane.monitor mine.jar")) {
            Launch.Outcome outcome = launch.run("-c", command);

            assertThat(outcome.status()).isEqualTo(1);
            assertThat(outcome.err())
                    .contains("1.0.0-SNAPSHOT", "fix: ", "1.0.0.SNAPSHOT")
                    .doesNotContain("\tat ", "Exception");
        }
    }

    @Test
    void libjsigIsPreloadedAfterTheUsersOwnAlsoFromAPathThatLdPreloadCannotName() throws Exception {
        Path jdk = Files.createDirectories(folder.resolve("my jdk: 25/bin")).getParent();
        Path real = Path.of(System.getProperty("java.home"));
        Files.copy(real.resolve("bin/java"), jdk.resolve("bin/java"));
        for (String name : List.of("bin/javac", "release", "lib", "conf")) {
            Files.createSymbolicLink(jdk.resolve(name), real.resolve(name));
        }
        launch.with("JAVA_HOME", jdk).with("LD_PRELOAD", "libz.so.1");

        try (Running shell = Running.start(launch)) {
            assertThat(shell.output().type("checksum:crc32 a\n").await("\n")).isEqualTo("e8b7be43 (zlib)\n");

            Path process = Path.of("/proc/" + shell.process().pid());
            assertThat(Files.readString(process.resolve("environ"))).contains("LD_PRELOAD=libz.so.1:");
            assertThat(Files.readString(process.resolve("maps"))).contains("/lib/libjsig.so\n");
        }
        try (Stream<Path> links = Files.walk(jdk).filter(Files::isSymbolicLink)) {
            links.toList().forEach(link -> link.toFile().delete()); // JUnit would warn of each.
        }
    }
}
