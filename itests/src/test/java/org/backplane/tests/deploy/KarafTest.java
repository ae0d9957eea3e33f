package org.backplane.tests.deploy;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The KAR in stock Karaf, over SSH. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class KarafTest {
    @TempDir
    static Path folder;

    private static Karaf karaf;

    @BeforeAll
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    static void installTheKar() throws Exception {
        karaf = new Karaf(folder, jdk23());
        karaf.await("the end of its boot features", () -> karaf.log().contains("| Done."));
        karaf.await("kar:list", () -> karaf.run("admin", "kar:list").status() == 0);
        karaf.admin("kar:install "
                + Built.file("features/target/backplane-features-%s.kar").toUri());
        karaf.admin("feature:install backplane-examples");
    }

    private static Path jdk23() {
        String named = System.getenv("BACKPLANE_TEST_JDK23");
        if (named != null) {
            return Path.of(named);
        }
        String cache = requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache");
        Path jdk = Path.of(cache, "backplane-test/jdk23/lib/jvm");
        assumeTrue(Files.isDirectory(jdk), "Karaf runs on nothing newer than JDK 23: set BACKPLANE_TEST_JDK23 to one");
        return jdk;
    }

    @AfterAll
    static void stop() throws Exception {
        if (karaf != null) {
            karaf.close();
        }
    }

    @Test
    void aConfiguredNvrtcIsProbedAndCompilesAndABadPathGoesToKarafsLog() throws Exception {
        Path source = Files.writeString(folder.resolve("k.cu"), "__global__ void k(int* x) { *x = 1; }");
        String set = "config:property-set -p org.backplane backplane.nvrtc.library ";

        karaf.admin(set + "'" + Needs.wheel("nvidia-cuda-nvrtc") + "'");
        karaf.await("the load", () -> karaf.log().contains("nvrtc 13.0 serves"));
        karaf.admin(set + "/nowhere");
        karaf.await("the warning", () -> karaf.log().contains("nvrtc keeps its library: /nowhere does not exist"));

        assertThat(karaf.admin("rtc:compile --json --arch sm_90 " + source + " k"))
                .contains("\"format\":\"cubin\"", "\"loweredName\":\"_Z1kPi\"", "\"compilerVersion\":\"13.0\"");
        assertThat(karaf.log()).containsPattern("WARN .*org.backplane.*nvrtc keeps");
        assertThat(karaf.admin("config:meta org.backplane")).contains("backplane.nvrtc.library");
    }

    @Test
    void aKernelInTheDeployFolderIsCalledFromAPrivateCopyAndItsNameCompletes() throws Exception {
        Files.write(karaf.home().resolve("deploy/shifter.so"), Built.kernel(folder, 100));
        karaf.await(
                "the module", () -> karaf.run("viewer", "module:list").text().contains("shifter"));

        assertThat(karaf.admin("module:call --json shifter shift 7")).contains("{\"result\":107,");

        Dialogue terminal = karaf.terminal("admin");
        terminal.await("@root");
        terminal.type("module:call shi\tshift --js\t-1\r").await("{\"result\":99,");
        terminal.type("backend:inf\tjava-ch\t--json\r").await("{\"name\":\"java-checksum\"");
    }

    @Test
    void aBackendIsUpdatedUnderLoadWithNoFailedCall() throws Exception {
        assertThat(karaf.admin("demo:update"))
                .containsPattern("without the Java fallback: +10 updates, [1-9]\\d+ calls, 0 failures");
    }

    @Test
    void aViewerMayListAndIsRefusedASwap() throws Exception {
        assertThat(karaf.run("viewer", "backend:list | grep -i available").text())
                .contains("zlib", "tvm-ffi", "hccl", "nixl")
                .doesNotContain("CONTRACTS");
        assertThat(karaf.run("viewer", "backend:swap --help").text())
                .contains("usage: backend:swap [--json] NAME PATH");

        for (String command : List.of("backend:swap zlib /x.so", "backend:doctor zlib", "rtc:compile a b")) {
            Karaf.Outcome refused = karaf.run("viewer", command);
            assertThat(refused.status()).isEqualTo(1);
            assertThat(refused.text()).contains("needs the role admin");
        }
        assertThat(karaf.run("admin", "backend:swap zlib /x.so").text()).contains("/x.so does not exist");
    }

    @Test
    void aSeparateProjectBuildsOnTheInstalledArtifactsAndRunsInFelixAndHere() throws Exception {
        List<Path> jars = StandaloneProject.build(folder.resolve("standalone"));
        String expected = "5.0";

        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        for (Path jar : jars) {
            Files.copy(jar, deploy.resolve(jar.getFileName()));
        }
        assertThat(new Launch(folder)
                        .run("-Dbackplane.deploy=" + deploy, "-c", "geometry:hypot --json 3 4")
                        .json())
                .singleElement()
                .hasToString(expected);

        karaf.admin("bundle:install --start " + jars.get(0).toUri() + " "
                + jars.get(1).toUri());
        assertThat(karaf.admin("geometry:hypot --json 3 4")).isEqualToIgnoringWhitespace(expected);
    }
}
