package org.backplane.tests.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.runtime.Platform;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which runs get the JVM's options for a quick start. Most use a JDK whose {@code java} prints its arguments. */
class QuickStartTest {
    private static final String QUICK = "-XX:TieredStopAtLevel=1";
    private static final String ARCHIVE = "-XX:SharedArchiveFile=";

    @TempDir
    Path folder;

    private Launch launch;

    @BeforeEach
    void prepare() throws Exception {
        Needs.require(Platform.current().isPresent(), "needs Linux");
        Path jdk = Files.createDirectories(folder.resolve("jdk/bin")).getParent();
        for (String tool : List.of("bin/java", "bin/javac")) {
            Files.writeString(jdk.resolve(tool), "#!/bin/sh\necho \"$@\"\n");
            Files.setPosixFilePermissions(jdk.resolve(tool), PosixFilePermissions.fromString("rwx------"));
        }
        Files.writeString(jdk.resolve("release"), "JAVA_VERSION=\"25\"\n");
        Files.createFile(Files.createDirectories(jdk.resolve("lib/server")).resolve("classes.jsa"));
        launch = new Launch(folder).with("JAVA_HOME", jdk).with("XDG_CACHE_HOME", folder.resolve("my cache"));
    }

    private String run(String javaOptions, String... arguments) throws Exception {
        ProcessBuilder builder = launch.builder(Stream.concat(Stream.of("sh", Launch.script()), Stream.of(arguments))
                .toList());
        builder.environment().put("JAVA_OPTS", javaOptions);
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    @Test
    void whatMayRunLongKeepsTheOptimisingCompilerAndAUsersOptionsAreLeftAlone() throws Exception {
        assertThat(run("-Dx=y", "-c", "backend:list --json", "-c", "module:info k"))
                .contains(QUICK);

        assertThat(List.of(
                        run(""),
                        run("", "demo", "-c", "backend:list"),
                        run("", "-c", "backend:list", "server"),
                        run("", "-c", "transfer:bench nixl"),
                        run("", "-c", "backend:list --json; transfer:bench nixl"),
                        run("", "-c", "backend:list \ntransfer:bench nixl"),
                        run("-XX:+UseZGC", "-c", "backend:list")))
                .allSatisfy(arguments -> assertThat(arguments).doesNotContain(QUICK, "SerialGC", ARCHIVE));
    }

    @Test
    void anArchiveIsUsedFromABuildsSecondRunAndOnlyInAPrivateFolder() throws Exception {
        Path archives = folder.resolve("my cache/backplane-launcher");
        assertThat(run("", "-c", "lb")).doesNotContain(ARCHIVE);
        assertThat(run("", "-c", "lb")).contains(ARCHIVE + archives);

        Files.writeString(folder.resolve("jdk/release"), "JAVA_VERSION=\"25.0.9\"\n");
        assertThat(run("", "-c", "lb")).doesNotContain(ARCHIVE);

        Files.setPosixFilePermissions(archives, PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(run("", "-c", "lb")).contains(QUICK).doesNotContain(ARCHIVE);
    }

    @Test
    void neitherMakingAnArchiveNorOneThatIsCutOffChangesTheOutput() throws Exception {
        launch.with("JAVA_HOME", System.getProperty("java.home"));
        String options = "-Djava.io.tmpdir=" + launch.temporary();
        String first = run(options, "-c", "help backend:list");
        assertThat(run(options, "-c", "help backend:list")).isEqualTo(first);

        try (Stream<Path> files = Files.list(folder.resolve("my cache/backplane-launcher"))) {
            Path archive = files.filter(file -> file.toString().endsWith(".jsa"))
                    .findFirst()
                    .orElseThrow();
            byte[] whole = Files.readAllBytes(archive);
            Files.delete(archive);
            Files.write(archive, Arrays.copyOf(whole, whole.length / 2));
        }
        assertThat(run(options, "-c", "help backend:list")).isEqualTo(first);
    }
}
