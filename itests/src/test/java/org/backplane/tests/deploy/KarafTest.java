package org.backplane.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.backplane.testkit.Background;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Karaf on this JDK, after {@code karaf-setup}. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class KarafTest {
    private static final int ROUNDS = 20;

    @TempDir
    static Path folder;

    private static Karaf karaf;
    private static String setUp;

    @BeforeAll
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    static void setUpAndStart() throws Exception {
        Path distribution = Built.unpack(Built.file("launcher/dist/target/backplane-%s.tar.gz"), folder.resolve("own"));
        // Its scripts must find the JDK that karaf-setup had.
        karaf = new Karaf(folder.resolve("my karaf"), new Launch(folder).with("JAVA_HOME", ""));
        setUp = distribution + "/bin/karaf-setup";
        Built.run(new Launch(folder).builder(List.of(setUp, karaf.home().toString())));
        karaf.start();
        karaf.await("Backplane", () -> karaf.run("admin", "module:list").status() == 0);
        karaf.admin("feature:install backplane-examples");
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
    void anAdminSwapsWhileAViewerLooksAndIsRefusedOnEveryPooledThread() throws Exception {
        Path system = Path.of(new ObjectMapper()
                .readTree(karaf.admin("backend:info --json zlib"))
                .get("path")
                .asText());
        Path copy =
                Files.copy(system, Files.createDirectory(folder.resolve("zlib")).resolve("libz.so.1"));
        Dialogue admin = karaf.terminal("admin");
        Dialogue viewer = karaf.terminal("viewer");
        List<Background<?>> users = List.of(
                Background.run(() -> {
                    for (int round = 0; round < ROUNDS; round++) {
                        Path next = round % 2 == 0 ? copy : system;
                        assertThat(answer(admin, "backend:swap --json zlib " + next + " | cat | cat"))
                                .contains("\"path\":\"" + next);
                        // The pool's threads run this as the viewer, and the next round as the admin again.
                        admin.type("sudo --user viewer whoami\r").await("Password: ");
                        assertThat(answer(admin, karaf.password()))
                                .contains("viewer")
                                .doesNotContain("manager");
                    }
                }),
                Background.run(() -> {
                    for (int round = 0; round < ROUNDS; round++) {
                        assertThat(answer(viewer, "backend:health | cat; whoami"))
                                .contains("healthy", "viewer");
                        assertThat(answer(viewer, "each [zlib] { echo | backend:disable $it }"))
                                .contains("needs the role admin");
                        assertThat(answer(viewer, "backend:stats; backend:stats --reset"))
                                .contains("statistics are", "needs the role admin");
                        assertThat(answer(viewer, "bundle:stop org.backplane.resolver"))
                                .containsAnyOf("Command not found", "Insufficient credentials");
                    }
                }),
                Background.run(() -> {
                    for (int round = 0; round < ROUNDS / 4; round++) {
                        assertThat(karaf.run("viewer", "backend:disable zlib").text())
                                .contains("needs the role admin");
                        assertThat(karaf.admin("backend:enable zlib")).contains("AVAILABLE");
                    }
                }));

        for (Background<?> user : users) {
            user.result();
        }
        assertThat(karaf.admin("checksum:crc32 a")).contains("e8b7be43 (zlib)");
    }

    /** Returns what a shell prints for a line, which it echoes too. */
    private static String answer(Dialogue shell, String line) throws Exception {
        return shell.type(line + "\recho the$none end\r").await("the end");
    }

    @Test
    void aThreadThatNoUserWasHandedToIsRefusedThoughAnAdminGaveItTheTask() throws Exception {
        // The closure serves as the executor, which the JDK's timer thread calls. The session has no prompt, since an
        // interactive one loses a background job that starts while the prompt is coming back.
        String outcome = karaf.admin("""
                outcome = (new java.util.concurrent.CompletableFuture)
                start = (new java.util.concurrent.CompletableFuture)
                task = { try { backend:disable zlib; $outcome complete ran } catch { $outcome complete $exception } }
                started = ($start thenRunAsync { } { task & })
                started = ($start completeOnTimeout 1 1 MILLISECONDS)
                echo ($outcome get)
                """);

        assertThat(outcome).contains("backend:disable needs the role admin");
        assertThat(karaf.admin("backend:info zlib")).doesNotContain("DISABLED");
    }

    @Test
    void theLocalConsoleAndKarafsOwnClientKnowTheirUsers() throws Exception {
        karaf.console().type("backend:doctor --no-run --json zlib\n").await("{\"usable\":true");

        Karaf.Outcome viewer = karaf.runWithItsClient("viewer", "backend:health --json\nbackend:stats --on\n");

        assertThat(viewer.text()).contains("{\"healthy\":true", "needs the role admin");
        assertThat(viewer.status()).isEqualTo(1);
    }

    @Test
    void overJmxAViewerReadsAndOnlyAnAdminChanges() throws Exception {
        ObjectName statistics = new ObjectName("org.backplane:type=Statistics");
        try (JMXConnector admin = karaf.jmx("admin");
                JMXConnector viewer = karaf.jmx("viewer")) {
            MBeanServerConnection looking = viewer.getMBeanServerConnection();
            for (int round = 0; round < ROUNDS; round++) {
                boolean on = round % 2 == 0;
                admin.getMBeanServerConnection().setAttribute(statistics, new Attribute("Enabled", on));

                assertThatThrownBy(() -> looking.setAttribute(statistics, new Attribute("Enabled", !on)))
                        .isInstanceOf(SecurityException.class);
                assertThat(looking.getAttribute(statistics, "Enabled")).isEqualTo(on);
            }
            assertThatThrownBy(() -> looking.invoke(statistics, "reset", null, null))
                    .isInstanceOf(SecurityException.class);
            assertThat(looking.getAttribute(new ObjectName("org.backplane:type=Health"), "Healthy"))
                    .isEqualTo(true);
        }
    }

    @Test
    void theSetUpOnlyAddsCanRunTwiceAndIsUndoneWithoutATrace() throws Exception {
        Path stock = Built.unpack(Built.file("itests/target/containers/apache-karaf.tar.gz"), folder.resolve("stock"));
        Launch launch = new Launch(folder);
        Map<Path, Integer> before = contents(stock);

        Built.run(launch.builder(List.of(setUp, stock.toString())));
        Map<Path, Integer> once = contents(stock);
        Built.run(launch.builder(List.of(setUp, stock.toString())));

        assertThat(contents(stock)).isEqualTo(once);
        assertThat(before.keySet())
                .filteredOn(file -> !before.get(file).equals(once.get(file)))
                .containsExactly(stock.resolve("bin/setenv"));
        Built.run(launch.builder(List.of(setUp, "--undo", stock.toString())));
        assertThat(contents(stock)).isEqualTo(before);
        assertThatThrownBy(() -> Built.run(launch.builder(List.of(setUp, folder.toString()))))
                .hasMessageContaining("is not a Karaf");
    }

    /** Returns a hash of each file's bytes and mode. */
    private static Map<Path, Integer> contents(Path tree) throws IOException {
        Map<Path, Integer> hashes = new HashMap<>();
        try (Stream<Path> files = Files.walk(tree)) {
            for (Path file : files.toList()) {
                int bytes = Files.isDirectory(file) ? 0 : Arrays.hashCode(Files.readAllBytes(file));
                hashes.put(file, Objects.hash(bytes, Files.getAttribute(file, "unix:mode")));
            }
        }
        return hashes;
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
