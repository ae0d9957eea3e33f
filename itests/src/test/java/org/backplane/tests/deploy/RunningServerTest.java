package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aQute.bnd.osgi.Jar;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.module.KernelModule;
import org.backplane.testkit.Artifacts;
import org.backplane.testkit.Background;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.deploy.caller.Caller;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.Publisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real server with an application that keeps calling, while its folders get what operators and their tools put there. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
class RunningServerTest {
    private static final long SEED = Long.getLong("backplane.test.seed", 1);
    private static final int ROUNDS = 3;

    private enum Way {
        RENAME,
        FIXED_TIME,
        IN_PLACE,
        SLOWLY,
        AGAIN,
        BROKEN,
        REMOVED
    }

    /** One deployed file, and how to build its versions. */
    private interface Subject {
        byte[] build(int version) throws Exception;
    }

    @TempDir
    Path folder;

    private Publisher deploy;
    private Publisher etc;
    private Launch launch;
    private Process process;
    private Dialogue server;

    @BeforeEach
    void makeFolders() throws Exception {
        Needs.cCompiler();
        deploy = new Publisher(folder.resolve("deploy"));
        etc = new Publisher(folder.resolve("etc"));
        launch = new Launch(folder);
        deploy.byRename(
                "caller.jar",
                new BundleBuilder("caller").containing(Caller.class).build());
    }

    @AfterEach
    void kill() throws Exception {
        if (process != null) {
            process.destroyForcibly().waitFor();
        }
    }

    private void start() throws Exception {
        process = launch.builder(List.of(
                        "sh",
                        Launch.script(),
                        "-Dbackplane.deploy=" + deploy.folder(),
                        "-Dbackplane.etc=" + etc.folder(),
                        "-Dbackplane.state=" + folder.resolve("state"),
                        "server"))
                .redirectErrorStream(true)
                .start();
        server = new Dialogue(process.getOutputStream(), process.getInputStream());
    }

    /** Stops the server once it has said each of these, in any order, and returns all that it said. */
    private String stopAfter(String heard, String... texts) throws Exception {
        StringBuilder all = new StringBuilder(heard);
        for (String text : texts) {
            if (all.indexOf(text) < 0) {
                all.append(server.await(text));
            }
        }
        process.toHandle().destroy();
        all.append(server.await("Backplane has stopped"));
        assertThat(process.waitFor()).isZero();
        assertThat(all).doesNotContain(" failed: ", "\tat ");
        return all.toString();
    }

    private Path library(int answer, String... flags) throws Exception {
        String[] all = Stream.concat(Stream.of("-w", "-DANSWER=" + answer), Stream.of(flags))
                .toArray(String[]::new);
        return CCompiler.compile(
                "module/answer.c", Files.createTempDirectory(folder, "build").resolve("libbundled.so"), all);
    }

    private byte[] kernel(int version) throws Exception {
        return Files.readAllBytes(version < 0 ? library(version, "-DON_LOAD=abort()") : library(version));
    }

    private byte[] kernelBundle(int version) throws Exception {
        BundleBuilder bundle = new BundleBuilder("kernels")
                .withHeader(KernelModule.HEADER, "bundled")
                .carrying(library(version));
        return (version < 0 ? bundle.withHeader("Require-Bundle", "absent") : bundle).build();
    }

    /** A new build of the backend that computes the checksum. */
    private static byte[] backendBundle(int version) throws Exception {
        try (Jar jar = new Jar(Artifacts.find("backplane-example-checksum-java").toFile())) {
            jar.getManifest().getMainAttributes().putValue("Bundle-Version", "2.0." + Math.abs(version));
            if (version < 0) {
                jar.getManifest().getMainAttributes().putValue("Bundle-Activator", "com.example.Absent");
            }
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            jar.write(bytes);
            return bytes.toByteArray();
        }
    }

    /** Every version keeps zlib out of service in its last line, and names itself in a warning. */
    private static byte[] settings(int version) {
        String first = version < 0
                ? "backplane.prefer = ${backplane.prefer}\n"
                : "backplane.prefer = version" + version + "\nBackplane.Swap.Grace = 1s\n";
        return (first + "backplane.swap.grace = 0s\n" + "# padding\n".repeat(20 + Math.abs(version))
                        + "backplane.zlib.enabled = false\n")
                .getBytes(UTF_8);
    }

    /** Publishes one file in every way, in a random order, and returns the last good version. */
    private static int churn(Publisher to, String name, Subject subject, Random random) throws Exception {
        List<Way> ways = new ArrayList<>(Collections.nCopies(ROUNDS, List.of(Way.values())).stream()
                .flatMap(List::stream)
                .toList());
        Collections.shuffle(ways, random);
        int version = 1;
        for (Way way : ways) {
            version += way == Way.AGAIN || way == Way.BROKEN ? 0 : 1;
            byte[] content = subject.build(way == Way.BROKEN ? -version : version);
            switch (way) {
                case RENAME, AGAIN -> to.byRename(name, content);
                case FIXED_TIME -> to.withFixedTime(name, content);
                case IN_PLACE -> to.inPlace(name, content);
                case SLOWLY -> to.slowly(name, content, Duration.ofMillis(random.nextInt(1600)));
                case BROKEN ->
                    to.byRename(
                            name,
                            random.nextBoolean() || name.endsWith(".cfg")
                                    ? content
                                    : Arrays.copyOf(content, content.length / 2));
                case REMOVED -> {
                    to.remove(name);
                    to.byRename(name, content);
                }
            }
            // The operator's pace, and no wait for the server: some publications overtake others.
            Thread.sleep(random.nextInt(1200));
        }
        to.byRename(name, subject.build(++version));
        return version;
    }

    @Test
    void randomPublicationsFailNoCallAndTheLastGoodContentsServeAlsoAfterARestart() throws Exception {
        Map<String, Subject> subjects = new TreeMap<>(Map.of(
                "libbare.so",
                this::kernel,
                "kernels.jar",
                this::kernelBundle,
                "java.jar",
                RunningServerTest::backendBundle,
                "org.backplane.cfg",
                RunningServerTest::settings));
        Function<String, Publisher> folderOf = name -> name.endsWith(".cfg") ? etc : deploy;
        for (Map.Entry<String, Subject> each : subjects.entrySet()) {
            folderOf.apply(each.getKey())
                    .byRename(each.getKey(), each.getValue().build(1));
        }
        start();
        String heard = server.await("Backplane is running");

        Map<String, Background<Integer>> operators = new TreeMap<>();
        subjects.forEach((name, subject) -> operators.put(
                name,
                Background.call(() -> churn(folderOf.apply(name), name, subject, new Random(SEED + name.hashCode())))));
        Map<String, Integer> last = new TreeMap<>();
        for (String name : subjects.keySet()) {
            last.put(name, operators.get(name).result());
        }
        String[] lastGood = {
            "bare is " + last.get("libbare.so") + ".",
            "bundled is " + last.get("kernels.jar") + ".",
            "'version" + last.get("org.backplane.cfg") + "'",
            "java-checksum 2.0." + last.get("java.jar") + " serves"
        };
        for (String text : lastGood) {
            heard += heard.contains(text) ? "" : server.await(text);
        }
        for (Map.Entry<String, Subject> each : subjects.entrySet()) {
            folderOf.apply(each.getKey()).inPlace(each.getKey(), each.getValue().build(-99));
            heard += server.await(each.getKey() + " cannot be");
        }

        assertThat(stopAfter(heard)).as("seed %d", SEED).doesNotContain("engine is zlib", " is -");
        start();
        assertThat(stopAfter(
                        "",
                        Stream.concat(Stream.of(lastGood), Stream.of("Backplane is running"))
                                .toArray(String[]::new)))
                .doesNotContain("engine is zlib", " is -");
    }

    @ParameterizedTest
    @ValueSource(strings = {"signal(SIGSEGV, _exit)", "__sysv_signal(SIGSEGV, _exit)"})
    void aCrashHandlerThatACallInstallsDoesNotTakeTheJvmsNullChecks(String statement) throws Exception {
        String call = "-DON_CALL=static int calls; " + statement
                + "; if (++calls > 500) { *result = (Any){TYPE_INT, 0, 2}; return 0; }";
        deploy.byRename("libbare.so", Files.readAllBytes(library(1, call)));
        start();

        assertThat(stopAfter("", "bare is 2.", "Backplane is running")).doesNotContain("libjsig");
    }

    @Test
    void aHandlerThatIsSetOnLoadMustTakeInformationUnlessTheOperatorChainsIt() throws Exception {
        String informed = "-DON_LOAD=struct sigaction action = {.sa_handler = _exit, .sa_flags = SA_SIGINFO};"
                + " sigaction(SIGSEGV, &action, 0)";
        assertThat(launch.run("-c", "backend:doctor " + library(1, informed)).status())
                .isZero();

        String doctor = "backend:doctor --json " + library(2, "-DON_LOAD=signal(SIGSEGV, _exit)");
        assertThat(launch.run("-c", doctor).out()).contains("\"TAKES_SIGNALS\"", "without SA_SIGINFO for SIGSEGV");

        launch.with("LD_PRELOAD", System.getProperty("java.home") + "/lib/libjsig.so");
        assertThat(launch.run("-c", doctor).status()).isZero();
    }

    @Test
    void theTunableThatAFindingGivesCuresALackOfStaticThreadStorage() throws Exception {
        String doctor = "backend:doctor --json "
                + library(
                        1,
                        "-DABOVE=__attribute__((tls_model(\"initial-exec\"))) __thread char big[8192]",
                        "-DON_CALL=big[0]++");

        JsonNode finding = new ObjectMapper()
                .readTree(launch.run("-c", doctor).out())
                .get("findings")
                .get(0);

        assertThat(finding.get("code").asText()).isEqualTo("NO_THREAD_STORAGE");
        String tunables = finding.get("fix").asText().replaceAll(".*GLIBC_TUNABLES=([^ ,]+).*", "$1");
        assertThat(launch.with("GLIBC_TUNABLES", tunables).run("-c", doctor).status())
                .isZero();
    }

    @Test
    void aFileWithTheSameInodeNumberOnAnotherMountIsAnotherFile() throws Exception {
        Path zlib = Path.of(launch.run("-c", "backend:info --json zlib")
                .json()
                .getFirst()
                .get("path")
                .asText());
        Files.writeString(folder.resolve("mounts.sh"), """
    set -e
    mkdir a b && mount -t tmpfs none a && mount -t tmpfs none b
    cp "$1" a/libz.so.1 && cp "$2" b/libz.so.1
    [ "$(stat -c %i a/libz.so.1)" = "$(stat -c %i b/libz.so.1)" ] || echo "different inodes"
    mkfifo commands
    sh "$3" -Dbackplane.zlib.library=a <commands >out 2>&1 &
    exec 3>commands
    echo backend:info zlib >&3
    until grep -q SERVING out; do sleep 0.1; done
    mount --bind b a
    echo backend:reload zlib >&3
    exec 3>&-
    wait
    cat out
    """);
        assumeTrue(new ProcessBuilder("unshare", "-rm", "true").start().waitFor() == 0, "needs a mount namespace");

        String output = Built.run(launch.builder(List.of(
                "unshare", "-rm", "sh", "mounts.sh", zlib.toString(), library(1).toString(), Launch.script())));

        assumeTrue(!output.contains("different inodes"), "this kernel numbers the inodes of all tmpfs mounts together");
        assertThat(output)
                .as("the new file, which is no zlib, is the one that is tried")
                .contains("zlib keeps its library", "crc32");
    }
}
