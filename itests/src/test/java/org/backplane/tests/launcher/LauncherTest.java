package org.backplane.tests.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.backplane.runtime.Platform;
import org.backplane.testkit.Background;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.nvrtc.NvrtcTest;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command line, with every bundle wired as in production. */
class LauncherTest {
    private static final String NO_NVRTC = "-Dbackplane.nvrtc.library=/nowhere/libnvrtc.so.13";
    private static final String NO_NVRTC_WARNING = "WARNING: nvrtc cannot load: .* does not exist\n  fix: .*\n";

    @TempDir
    Path folder;

    private Launch launch;

    @BeforeEach
    void prepare() throws IOException {
        Needs.require(Platform.current().isPresent(), "needs Linux");
        launch = new Launch(folder);
    }

    private static JsonNode named(JsonNode backends, String name) {
        for (JsonNode backend : backends) {
            if (backend.get("name").asText().equals(name)) {
                return backend;
            }
        }
        throw new AssertionError(name + " is not in " + backends);
    }

    @Test
    void theDemoShowsReasonsAStubAndUpdatesWithNoFailure() throws Exception {
        Launch.Outcome demo = launch.run(NO_NVRTC, "demo");

        assertThat(demo.err()).matches(NO_NVRTC_WARNING);
        assertThat(demo.status()).isZero();
        assertThat(demo.out())
                .containsPattern("nvrtc +UNAVAILABLE")
                .contains("nvrtc is unavailable: /nowhere/libnvrtc.so.13 does not exist")
                .containsPattern("with the Java fallback: +10 updates, [1-9]\\d+ calls, 0 failures")
                .containsPattern(
                        "without the Java fallback: +10 updates, [1-9]\\d+ calls, 0 failures; served by \\{zlib=\\d+}");
    }

    @Test
    void jsonHasTheDocumentedFieldsOneValueToALine() throws Exception {
        Launch.Outcome outcome = launch.run(
                NO_NVRTC,
                "-c",
                "backend:list --json; backend:info --json zlib\r\nbackend:disable zlib --json; checksum:crc32 --json 007;"
                        + " backend:enable --json ZLIB; backend:prefer --json java-checksum; backend:reload --json; help --json");
        List<JsonNode> lines = new Launch.Outcome(
                        outcome.status(), outcome.out(), outcome.err().replaceAll(NO_NVRTC_WARNING, ""))
                .json();

        assertThat(lines).hasSize(8);
        JsonNode nvrtc = named(lines.get(0), "nvrtc");
        assertThat(nvrtc.fieldNames())
                .toIterable()
                .containsExactly("name", "contracts", "state", "selected", "version", "path", "findings");
        assertThat(nvrtc.at("/findings/0").fieldNames()).toIterable().containsExactly("code", "message", "fix");
        assertThat(nvrtc.at("/findings/0/code").asText()).isEqualTo("NOT_FOUND");
        assertThat(lines.get(1).at("/symbols/crc32").booleanValue()).isTrue();
        assertThat(lines.get(1).at("/tried/0/outcome").asText()).isEqualTo("loaded");
        assertThat(lines.get(1).at("/generations/0").fieldNames())
                .toIterable()
                .containsExactly("id", "path", "state", "pid");
        assertThat(lines.get(2).get("state").asText()).isEqualTo("DISABLED");
        CRC32 expected = new CRC32();
        expected.update("007".getBytes(UTF_8));
        assertThat(lines.get(3)).hasToString("{\"crc32\":\"%08x\",\"engine\":\"java\"}".formatted(expected.getValue()));
        assertThat(lines.get(4).get("selected").booleanValue()).isTrue();
        assertThat(named(lines.get(6), "zlib").get("selected").booleanValue()).isFalse();
        assertThat(named(lines.get(6), "zlib").get("generations")).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "backend:lsit | there is no command 'backend:lsit'; did you mean backend:list?",
                "backend:info nvtrc --json | there is no backend 'nvtrc'; did you mean nvrtc?",
                "backend:swap zlib | PATH is missing",
                "headers org.backplane.resolvr | there is no bundle 'org.backplane.resolvr'; did you mean",
                "lb > /dev/full | the output could not be written",
                "start file:/nowhere.jar | /nowhere.jar does not exist",
                "backend:swap zlib '/no where/é.so' | zlib keeps its library: /no where/é.so does not exist"
            })
    void theFirstFailureEndsTheRunWithItsMessageAlone(String command, String message) throws Exception {
        Launch.Outcome outcome = launch.run("-c", "echo before; " + command + "; echo after");

        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.out()).isEqualTo("before\n");
        assertThat(outcome.err()).startsWith(message).doesNotContain("Exception", "\tat ");
    }

    @Test
    void runsGogosOwnCommandsPipesAndHelpFromStandardInput() throws Exception {
        Launch.Outcome outcome =
                launch.runWithInput("\uFEFFlb | grep zlib\r\n\r\n# a comment\nhelp\nhelp swap\nhelp lb\nexit\nnever\n");

        assertThat(outcome.err()).isEmpty();
        assertThat(outcome.status()).isZero();
        assertThat(outcome.out())
                .containsSubsequence(
                        "checksum-zlib",
                        "backend:list",
                        "usage: backend:swap [--json] NAME PATH",
                        "list all installed bundles")
                .doesNotContain("System Bundle");
    }

    @Test
    void misuseOfTheLauncherGetsItsUsage() throws Exception {
        Launch.Outcome outcome = launch.run("dmeo");

        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("did you mean demo?", "usage: backplane");
    }

    @Test
    void aBadSettingIsReportedAndStopsNothing() throws Exception {
        Launch.Outcome outcome = launch.with("BACKPLANE_ZLIB_ENABLED", "false\r")
                .run("-Dbackplane.swap.grace=soon", "-c", "checksum:crc32 a");

        assertThat(outcome.out()).isEqualTo("e8b7be43 (java)\n");
        assertThat(outcome.err()).contains("backplane.swap.grace is ignored: 'soon' is not a duration such as 3s");
    }

    @Test
    void severalRunAtOnceAndLeaveNothingBehind() throws Exception {
        List<Background<Launch.Outcome>> runs = Stream.generate(
                        () -> Background.call(() -> launch.run("-c", "backend:info zlib --json")))
                .limit(3)
                .toList();

        for (Background<Launch.Outcome> run : runs) {
            assertThat(run.result().json().getFirst().get("state").asText()).isEqualTo("AVAILABLE");
        }
        assertThat(launch.temporary()).isEmptyDirectory();
    }

    @Test
    void onAnotherSystemNativeBackendsAreStubsAndTheRestWorks() throws Exception {
        List<JsonNode> lines = launch.with("JAVA_OPTS", "-Dos.name=FreeBSD")
                .run("-c", "backend:list --json; checksum:crc32 --json a; backend:reload --json java-checksum")
                .json();

        assertThat(List.of(named(lines.get(0), "zlib"), named(lines.get(0), "nvrtc")))
                .allMatch(backend -> backend.at("/findings/0/code").asText().equals("UNSUPPORTED_OS"));
        assertThat(lines.get(1).get("engine").asText()).isEqualTo("java");
        assertThat(lines.get(2).at("/generations/1/state").asText()).isEqualTo("SERVING");
    }

    @Test
    void compilesFilesAsEditorsSaveThemAndSwapsTheCompiler() throws Exception {
        Path sources = Files.createDirectory(folder.resolve("my kernels 模型"));
        String text =
                "// é\r\n#include \"beside.h\"\r\ntemplate <int N> __global__ void fill(int* x) { *x = N + ONE; }\r\n";
        Files.writeString(sources.resolve("beside.h"), "\uFEFF#define ONE 1\r\n");
        Files.writeString(sources.resolve("bom.cu"), "\uFEFF" + text);
        Files.writeString(sources.resolve("utf16.cu"), "\uFEFF" + text, StandardCharsets.UTF_16LE);
        Files.writeString(sources.resolve("latin1.cu"), text, StandardCharsets.ISO_8859_1);

        List<JsonNode> lines = launch.with("BACKPLANE_LIBRARY_PATH", Needs.wheel(NvrtcTest.TWELVE))
                .run("-c", """
                        rtc:compile --json --arch compute_90 'my kernels 模型/utf16.cu' 'fill<7>'
                        rtc:compile --json --arch compute_90 'my kernels 模型/latin1.cu' 'fill<7>'
                        backend:swap --json nvrtc '%s'
                        rtc:compile --json --arch sm_90 --out fill.cubin 'my kernels 模型/bom.cu' 'fill<7>'
                        """.formatted(Needs.wheel(NvrtcTest.THIRTEEN)))
                .json();

        assertThat(lines.get(0)).isEqualTo(lines.get(1));
        assertThat(lines.get(0).get("format").asText() + " "
                        + lines.get(0).get("compilerVersion").textValue())
                .isEqualTo("ptx 12.9");
        assertThat(lines.get(3))
                .hasToString(
                        "{\"format\":\"cubin\",\"bytes\":%d,\"loweredName\":\"_Z4fillILi7EEvPi\",\"compilerVersion\":\"13.0\",\"cached\":false}"
                                .formatted(Files.size(folder.resolve("fill.cubin"))));
    }

    @Test
    void findsNvrtcInAVirtualEnvironmentAndExplainsTheChoice() throws Exception {
        Path packages = Files.createDirectories(folder.resolve(".venv/lib/python3.12/site-packages/nvidia"));
        Files.createSymbolicLink(
                packages.resolve("cu13"), Needs.wheel(NvrtcTest.THIRTEEN).resolve("nvidia/cu13"));
        Files.createSymbolicLink(
                packages.resolve("cuda_nvrtc"), Needs.wheel(NvrtcTest.TWELVE).resolve("nvidia/cuda_nvrtc"));
        Files.writeString(folder.resolve("k.cu"), "__global__ void k() {}");

        List<JsonNode> lines = launch.with("VIRTUAL_ENV", folder.resolve(".venv"))
                .run("-c", "rtc:compile --json k.cu k; backend:info --json nvrtc")
                .json();

        assertThat(lines.get(0).get("compilerVersion").asText()).isEqualTo("13.0");
        assertThat(lines.get(1).at("/tried/1").toString())
                .contains("libnvrtc.so.12", "its major version is not that of");
    }

    @Test
    void theDoctorPrintsItsReportAndFailsForAnUnusableFile() throws Exception {
        Files.createFile(folder.resolve("empty.so"));

        Launch.Outcome outcome =
                launch.run("-c", "backend:doctor zlib --json; backend:doctor --no-run --json empty.so; echo after");

        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.out().lines()).hasSize(2).first().isEqualTo("{\"usable\":true,\"findings\":[]}");
        assertThat(outcome.out()).contains("{\"usable\":false,\"findings\":[{\"code\":\"NOT_A_LIBRARY\"");
        assertThat(outcome.err()).isEqualTo("empty.so is not usable\n");
    }

    @Test
    void theLogAndTheShellShowTheSameFindingForABrokenInstall() throws Exception {
        Path empty = Files.createFile(folder.resolve("libz.so.1"));

        Launch.Outcome outcome =
                launch.run("-Dbackplane.zlib.library=" + empty, "-c", "backend:list; checksum:crc32 a");

        assertThat(List.of(outcome.out(), outcome.err())).allMatch(text -> text.contains(empty + " is empty\n  fix: "));
        assertThat(outcome.out()).endsWith("(java)\n");
    }

    @Test
    void aDependencyNeverComesFromTheWorkingFolder() throws Exception {
        Path dependency = CCompiler.compile("calculator.c", folder.resolve("deps/libdep.so"), "-DID=1");
        Path zlib = CCompiler.compile(
                "calculator.c", folder.resolve("lib/libwrapper.so"), "-DID=1", dependency.toString(), "-l:libz.so.1");
        Files.write(folder.resolve("libdep.so"), Arrays.copyOf(Files.readAllBytes(dependency), 5000));

        List<JsonNode> lines = launch.with("LD_LIBRARY_PATH", ":" + dependency.getParent())
                .run("-Dbackplane.zlib.library=" + zlib, "-c", "checksum:crc32 --json a")
                .json();

        assertThat(lines.getFirst().get("engine").asText()).isEqualTo("zlib");
    }

    @Test
    void deniedNativeAccessGetsTheFlagToAdd() throws Exception {
        Process process = launch.builder(List.of(
                        System.getProperty("java.home") + "/bin/java",
                        "--illegal-native-access=deny",
                        "-Duser.home=" + folder,
                        "-Dbackplane.home=" + Checkout.home(),
                        "-cp",
                        Checkout.home() + "/lib/*",
                        "org.backplane.launcher.Main",
                        "-c",
                        "backend:list; checksum:crc32 a"))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();

        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                .contains("fix: start it with --enable-native-access=ALL-UNNAMED")
                .endsWith("(java)\n");
        assertThat(process.waitFor()).isZero();
    }

    @Test
    void compileNeverOverwritesItsSource() throws Exception {
        Path source = Files.writeString(folder.resolve("k.cu"), "__global__ void k() {}");

        Launch.Outcome outcome = launch.with("BACKPLANE_NVRTC_LIBRARY", Needs.wheel(NvrtcTest.THIRTEEN))
                .run("-c", "rtc:compile --out ./k.cu k.cu k");

        assertThat(outcome.err()).contains("is the source");
        assertThat(source).hasContent("__global__ void k() {}");
    }
}
