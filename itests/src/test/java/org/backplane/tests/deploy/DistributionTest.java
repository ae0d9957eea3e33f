package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.backplane.runtime.Platform;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked outside the checkout under a path with a space and a comma. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class DistributionTest {
    private static final String ZLIB = "backplane-example-checksum-zlib.jar";

    @TempDir
    Path folder;

    private Path home;
    private Launch launch;
    private Process process;

    @BeforeEach
    void unpack() throws Exception {
        Needs.require(Platform.current().isPresent(), "needs Linux");
        home = Built.unpack(Built.file("launcher/dist/target/backplane-%s.tar.gz"), folder.resolve("my apps, 模型"));
        launch = new Launch(folder).with("BACKPLANE_SWAP_GRACE", "90s").with("BACKPLANE_PROBE_TIMEOUT", "90s");
    }

    @AfterEach
    void stop() throws Exception {
        if (process != null) {
            process.destroyForcibly().waitFor();
        }
        Built.run(new ProcessBuilder("chmod", "-R", "u+w", home.toString()));
    }

    private ProcessBuilder backplane(String... arguments) {
        return launch.builder(Stream.concat(Stream.of(home + "/bin/backplane"), Stream.of(arguments))
                .toList());
    }

    private Dialogue start(String... arguments) throws IOException {
        process = backplane(arguments).redirectErrorStream(true).start();
        return new Dialogue(process.getOutputStream(), process.getInputStream());
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(home)) {
            return files.sorted().toList();
        }
    }

    @Test
    void theDemoRunsFromAReadOnlyFolderAndWritesNothingThere() throws Exception {
        Built.run(new ProcessBuilder("chmod", "-R", "a-w", home.toString()));
        List<Path> before = files();

        assertThat(Built.run(backplane("demo"))).containsPattern("without the Java fallback: .* 0 failures");
        assertThat(files())
                .isEqualTo(before)
                .contains(home.resolve("docs/api/org/backplane/api/BackendResolver.html"), home.resolve("LICENSE"))
                .contains(home.resolve("examples/standalone/pom.xml"))
                .noneMatch(file -> file.endsWith("target"));
    }

    @Test
    void aServerFollowsItsConfigurationStopsOnSigtermAndKeepsChoices() throws Exception {
        // The list waits for zlib's first load, so that there is a library to keep.
        Dialogue server = start("server", "-c", "backend:list; backend:prefer java-checksum");
        process.getOutputStream().close();
        server.await("Backplane is running");

        Files.writeString(
                home.resolve("etc/org.backplane.cfg"), "\uFEFF# saved on Windows\r\nBackplane.zlib.library = /模型\r\n");
        server.await("zlib keeps its library: /模型 does not exist");

        process.toHandle().destroy();
        server.await("Backplane has stopped");
        assertThat(process.waitFor()).isZero();
        assertThat(launch.temporary()).isEmptyDirectory();

        Files.writeString(home.resolve("etc/org.backplane.cfg"), "backplane.host.enabled = no");
        server = start("server", "-c", "backend:info --json host; checksum:crc32 a");
        assertThat(server.await("Backplane is running")).contains("\"state\":\"DISABLED\"", "e8b7be43 (java)");
    }

    @Test
    void aConfigurationWorksHoweverItWasSaved() throws Exception {
        Path file = home.resolve("etc/org.backplane.cfg");
        Files.writeString(file, "\uFEFF# saved by PowerShell\r\nbackplane.host.enabled = no\r\n", UTF_16LE);
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.type("backend:info --json zlib; backend:info --json host\n").await("\"name\":\"host\"");
        assertThat(shell.await("\n")).contains("\"state\":\"DISABLED\"");

        Files.writeString(file, "backplane.zlib.library = /opt\\usr\\tom\\\nbackplane.swap.grace = 90s\n");
        String heard = shell.await("zlib keeps its library: /opt\\usr\\tom\\ does not exist");
        Files.writeString(file, "backplane.zlib.library = ${backplane.zlib.library}/lib\n");
        heard += shell.await("org.backplane.cfg cannot be read, so its earlier settings hold: recursive variable");
        Files.writeString(file, "backplane.zlib.library = /café\n", ISO_8859_1);
        heard += shell.await("save it as UTF-8") + shell.await("/café does not exist");
        Files.delete(file);
        heard += shell.await("INFO: zlib ");

        assertThat(heard).doesNotContain("\tat ");
    }

    @Test
    void ofTwoConfigurationsForOnePidTheNewerHoldsAndTheOtherStandsBy() throws Exception {
        Path newer = Files.writeString(home.resolve("etc/org.backplane.cfg"), "backplane.host.enabled = no");
        Path older = Files.writeString(home.resolve("deploy/org.backplane.cfg"), "backplane.zlib.library = /older");
        Files.setLastModifiedTime(older, FileTime.fromMillis(0));
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.await(older + " stands by, as " + newer + " is the configuration org.backplane too");
        shell.type("backend:info --json zlib; backend:info --json host\n").await("\"name\":\"host\"");
        assertThat(shell.await("\n")).contains("\"state\":\"DISABLED\"");

        Files.delete(newer);
        shell.await("zlib keeps its library: /older does not exist");
    }

    @Test
    void aBackendBundleIsLoadedReplacedAndRetiredAndHalfOfOneIsWaitedFor() throws Exception {
        byte[] jar = Files.readAllBytes(home.resolve("bundles").resolve(ZLIB));
        Files.delete(home.resolve("bundles").resolve(ZLIB));
        Path deployed = home.resolve("deploy").resolve(ZLIB);
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.type("checksum:crc32 a\n").await("(java)");

        Files.write(deployed, jar);
        shell.await("INFO: zlib ");
        shell.await("serves as generation 1, from");
        shell.type("checksum:crc32 a\n").await("(zlib)");

        Files.write(deployed, Arrays.copyOf(jar, jar.length / 2));
        shell.await("is not a whole jar");
        shell.type("checksum:crc32 a\n").await("(zlib)");

        // A zip file's last two bytes give the length of its comment, so this is another build with the same entries.
        jar = Arrays.copyOf(jar, jar.length + 1);
        jar[jar.length - 3] = 1;
        Files.write(deployed, jar);
        shell.await("INFO: zlib ");
        assertThat(shell.await("\n")).contains("serves as generation 2, from");

        Path twin = Files.write(home.resolve("deploy/zlib (1).jar"), jar);
        shell.await("zlib (1).jar cannot be deployed");
        Files.delete(deployed);
        shell.await(ZLIB + " is withdrawn");
        shell.type("checksum:crc32 a\n").await("(zlib)");

        Files.delete(twin);
        shell.await("is withdrawn");
        shell.type("checksum:crc32 a\n").await("(java)");
    }

    @Test
    void aBareKernelIsLoadedSwappedAndRetiredAndOutlastsItsBackend() throws Exception {
        Path deployed = Files.write(home.resolve("deploy/libshift.so"), Built.kernel(folder, 100));
        byte[] second = Built.kernel(folder, 200);
        String call = "module:call --json shift shift 1\n";
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.type(call).await("{\"result\":101,");

        Files.write(deployed, Arrays.copyOf(second, second.length - 1));
        shell.await("is not a whole library");
        shell.type(call).await("{\"result\":101,");

        Files.write(deployed, second);
        shell.await("is deployed as the module shift");
        shell.type(call).await("{\"result\":201,");

        shell.type("backend:disable modules; backend:enable modules\n").await("is deployed as the module shift");
        shell.type(call).await("{\"result\":201,");

        Files.delete(deployed);
        shell.await("is withdrawn");
        shell.type("module:list --json\n").await("[]\n");
    }

    @Test
    void ofTwoFilesForOneModuleTheNewerServesAndTheOtherStandsBy() throws Exception {
        Path newer = Files.write(home.resolve("deploy/libshift.so"), Built.kernel(folder, 200));
        byte[] first = Built.kernel(folder, 100);
        Path older = Files.write(home.resolve("deploy/shift.so"), first);
        Files.setLastModifiedTime(older, FileTime.fromMillis(0));
        String call = "module:call --json shift shift 1\n";
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.await(older + " stands by, as " + newer + " is the module shift too");
        assertThat(shell.type(call).await("}")).contains("{\"result\":201,");

        Files.delete(newer);
        shell.await("libshift.so is withdrawn");
        assertThat(shell.type(call).await("}")).contains("{\"result\":101,");

        Files.write(newer, Arrays.copyOf(first, first.length - 1));
        shell.await("is not a whole library");
        Files.delete(newer);
        shell.await("libshift.so is withdrawn");
        assertThat(shell.type(call).await("}")).contains("{\"result\":101,");
    }

    @Test
    void theDeployerKnowsAfterItsOwnUpdateWhichFileServes() throws Exception {
        Files.write(home.resolve("deploy/libshift.so"), Built.kernel(folder, 200));
        Path older = Files.write(home.resolve("deploy/shift.so"), Built.kernel(folder, 100));
        Files.setLastModifiedTime(older, FileTime.fromMillis(0));
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.await("stands by");
        String row = shell.type("lb -s org.backplane.module.deploy\n").await("|org.backplane.module.deploy");
        String id = row.lines().toList().getLast().split("\\|", 2)[0].strip();
        shell.type("update " + id + "; module:call --json shift shift 1\n").await("{\"result\":201,");

        Files.delete(older);

        assertThat(shell.await("/shift.so is withdrawn")).doesNotContain("is deployed");
    }

    @Test
    void aKernelBundleIsLoadedSwappedAndRetired() throws Exception {
        Path deployed = Files.write(home.resolve("deploy/kernels.jar"), kernelBundle(100));
        String call = "module:call --json shift shift 1\n";
        Dialogue shell = start("-Dbackplane.log.level=info");
        shell.type(call).await("{\"result\":101,");

        Files.write(deployed, kernelBundle(200));
        shell.await("kernels.jar is deployed");
        // The old kernel serves until the new one has passed its probe.
        while (!shell.type(call).await("}").contains("{\"result\":201,")) {
            Thread.sleep(50);
        }

        Files.delete(deployed);
        shell.await("is withdrawn");
        while (!shell.type("module:list --json\n").await("]\n").endsWith("[]\n")) {
            Thread.sleep(50);
        }
    }

    private byte[] kernelBundle(int shift) throws Exception {
        String headers = """
                Manifest-Version: 1.0
                Bundle-ManifestVersion: 2
                Bundle-SymbolicName: kernels
                Backplane-Module: shift
                """;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream jar =
                new JarOutputStream(bytes, new Manifest(new ByteArrayInputStream(headers.getBytes(UTF_8))))) {
            jar.putNextEntry(new JarEntry(Platform.require().bundleFolder() + "libshift.so"));
            jar.write(Built.kernel(folder, shift));
        }
        return bytes.toByteArray();
    }
}
