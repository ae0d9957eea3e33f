package org.backplane.tests.platform;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.tests.support.Launch;
import org.junit.jupiter.api.Test;

/** Windows on x86-64, under Wine. Wine shows the host's files as the drive Z. */
class OnWindows extends PlatformSuite {
    private static final List<String> JAVA_BACKENDS =
            List.of("host", "host-collective", "local-transfer", "java-checksum", "kernels", "modules");

    private Path cache;

    OnWindows() {
        super("windows", "x86_64-w64-mingw32-gcc", ".dll");
    }

    @Override
    ProcessBuilder launcher(Launch launch) throws Exception {
        cache = folder.resolve("кэш 缓存");
        Path python = folder.resolve("Питон venv");
        install(
                python.resolve("Lib/site-packages"),
                "nvidia-cuda-nvrtc",
                "nvidia-cuda-runtime",
                "nvidia-cudnn-cu13",
                "apache-tvm-ffi");
        Files.createFile(Files.createDirectories(python.resolve("Scripts")).resolve("python.exe"));
        // Windows would take this one from the working folder, given the chance.
        kernel("nvcuda", "-DON_LOAD=_Exit(9)");
        kernel("deploy/deployed", "-DANSWER=1");
        return command(launch.with("WINEPATH", pathOf(python.resolve("Scripts")))
                .with("BACKPLANE_DEPLOY", pathOf(folder.resolve("deploy"))));
    }

    private ProcessBuilder command(Launch launch, String... arguments) throws Exception {
        List<String> command =
                new ArrayList<>(List.of("wine", "cmd", "/c", "call", pathOf(home) + "\\bin\\backplane.cmd"));
        command.addAll(List.of(arguments));
        for (String variable : List.of("WINEPREFIX", "WINEDEBUG", "WINEDLLOVERRIDES")) {
            launch.with(variable, System.getenv(variable));
        }
        ProcessBuilder builder = launch.with("LC_ALL", "C.UTF-8")
                .with("JAVA_HOME", pathOf(jdk()))
                .with("BACKPLANE_CACHE", pathOf(cache))
                .with("BACKPLANE_PROBE_TIMEOUT", "400s")
                .with("JAVA_OPTS", "-XX:+UseSerialGC -Dstdout.encoding=UTF-8 -Dstderr.encoding=UTF-8")
                .builder(command);
        builder.environment().keySet().removeAll(List.of("XDG_STATE_HOME", "XDG_CACHE_HOME"));
        return builder;
    }

    @Override
    String pathOf(Path file) {
        return "Z:" + file.toString().replace('/', '\\');
    }

    @Override
    Path foreignLibrary() throws Exception {
        byte[] dll = Files.readAllBytes(kernel("arm"));
        int machine = Byte.toUnsignedInt(dll[0x3c]) + 4;
        dll[machine + 1] = (byte) 0xaa; // IMAGE_FILE_MACHINE_ARM64 is 0xaa64.
        return Files.write(folder.resolve("arm.dll"), dll);
    }

    @Test
    void nvrtc12SwapsTo13UnderLoadAndIsUnloaded() throws Exception {
        Path found = folder.resolve("Питон venv");
        int old = serving(shell.json("backend:swap nvrtc " + quoted(wheel("nvidia-cuda-nvrtc-cu12"))));
        shell.json("load:start nvrtc");
        assertThat(shell.json("load:until 12.9").asText()).isEqualTo("12.9");

        shell.json("backend:swap nvrtc " + quoted(found));

        assertThat(shell.json("load:until 13.0").asText()).isEqualTo("13.0");
        stopLoad();
        assertThat(endOf("backend:info nvrtc", old)).isEqualTo("UNLOADED");
    }

    @Test
    void theRealCudartAndCudnnReportTheirVersions() throws Exception {
        JsonNode shim = shell.json("backend:info cudart").get("findings").get(0);
        assertThat(shim.get("message").asText()).as("cudart 13 with no driver").contains("nvcudart_hybrid64.dll");
        shell.json("backend:swap cudart " + quoted(wheel("nvidia-cuda-runtime-cu12")));

        assertThat(available("cudart").get("version").asText()).isEqualTo("12.9");
        assertThat(available("cudnn").get("version").asText()).startsWith("9.19");
    }

    @Test
    void theJavaBackendsServeAndThoseWithNoWindowsReleaseAreStubs() throws Exception {
        for (String backend : JAVA_BACKENDS) {
            available(backend);
        }
        assertThat(shell.json("transfer:bench --bytes 65536 local-transfer")
                        .get("verified")
                        .asBoolean())
                .isTrue();
        for (String backend : List.of("ascend", "hccl", "nccl", "nixl", "mooncake")) {
            assertThat(shell.json("backend:info " + backend).get("findings").findValuesAsText("code"))
                    .as(backend)
                    .containsExactly("UNSUPPORTED_OS");
        }
    }

    @Test
    void theDriverIsLookedForInTheSystemsFolderAndNotInTheWorkingOne() throws Exception {
        JsonNode finding = shell.json("backend:info cuda").get("findings").get(0);

        assertThat(finding.get("code").asText()).isEqualTo("NOT_FOUND");
        assertThat(finding.get("message").asText()).containsIgnoringCase("nvcuda.dll in C:\\windows\\System32");
    }

    @Test
    void theDoctorNamesEveryMissingDllAndFails() throws Exception {
        Path first = kernel("gone/first", "-DABOVE=int one(void) { return 1; }");
        Path second = kernel("gone/second", "-DABOVE=int two(void) { return 2; }");
        Path user = kernel(
                "needy",
                "-DABOVE=int one(void), two(void)",
                "-DANSWER=one() + two()",
                first.toString(),
                second.toString());

        // The path has no quotes, as people type it on Windows.
        Process launcher = command(new Launch(folder), "-c", "backend:doctor " + pathOf(user))
                .redirectErrorStream(true)
                .start();

        assertThat(launcher.inputReader().lines())
                .anyMatch(line -> line.contains("needy.dll needs first.dll"))
                .anyMatch(line -> line.contains("needy.dll needs second.dll"));
        assertThat(launcher.waitFor()).isEqualTo(1);
    }

    /** No other emulated host has a file system with no POSIX permissions. */
    @Test
    void onASystemWithNoAdapterTheJavaBackendsServe() throws Exception {
        ProcessBuilder launcher = command(new Launch(folder));
        launcher.environment().merge("JAVA_OPTS", " -Dos.name=Plan9", String::concat);
        EmulatedShell other = new EmulatedShell(launcher, folder.resolve("other errors"));

        JsonNode backends = other.json("backend:list");

        assertThat(other.finish()).as(other.errors()).isZero();
        assertThat(backends).allSatisfy(backend -> {
            String name = backend.get("name").asText();
            assertThat(backend.get("findings").findValuesAsText("code"))
                    .as(name)
                    .isSubsetOf(
                            JAVA_BACKENDS.contains(name) ? List.of() : List.of("UNSUPPORTED_OS", "BACKEND_MISSING"));
            assertThat(backend.get("state").asText().equals("AVAILABLE"))
                    .as(name)
                    .isEqualTo(JAVA_BACKENDS.contains(name));
        });
    }

    @Test
    void aKernelsDependencyIsFoundBesideItsSource() throws Exception {
        Path dependency = kernel("tree/helper", "-DABOVE=int three(void) { return 3; }");
        Path user = kernel("tree/user", "-DABOVE=int three(void)", "-DANSWER=three()", dependency.toString());

        shell.json("module:load user " + quoted(user));

        assertThat(shell.json("module:call user answer").get("result").asInt()).isEqualTo(3);
    }

    @Test
    void aKernelOfTheRealRuntimeAllocatesAnAlignedTensor() throws Exception {
        Path runtime = wheel("apache-tvm-ffi").resolve("tvm_ffi");
        Path kernel = kernel(
                "linked",
                "-DWITH_RUNTIME",
                "-I" + runtime.resolve("include"),
                runtime.resolve("lib/tvm_ffi.dll").toString());

        shell.json("module:load linked " + quoted(kernel));

        assertThat(shell.json("module:call linked tensor_misalignment")
                        .get("result")
                        .asInt(-1))
                .isZero();
    }

    @Test
    void aDllInTheDeployFolderIsReplacedWhileItServes() throws Exception {
        shell.json("load:start deployed");
        shell.json("load:until 1");

        Files.write(folder.resolve("deploy/deployed.dll"), Files.readAllBytes(kernel("next", "-DANSWER=2")));

        assertThat(shell.json("load:until 2").asText()).isEqualTo("2");
        stopLoad();
    }

    @Test
    void aCrashHandlerThatWouldTakeTheJvmsNullChecksIsRefused() throws Exception {
        Path library = kernel(
                "handler",
                "-include",
                "windows.h",
                "-DABOVE=static LONG report(EXCEPTION_POINTERS *fault) { _Exit(3); }",
                "-DON_LOAD=AddVectoredExceptionHandler(1, report)");

        assertThat(doctor("", library)).contains("\"usable\":false", "status 3");
    }

    @Test
    void aCacheFolderThatOthersCanWriteIsNotUsed() throws Exception {
        Path probes = cache.resolve("probes");
        available("nvrtc");
        // Wine shows the system's entry in the access list as the group's bits.
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(probes)))
                .isEqualTo("rwxr-x---");

        // Wine derives the access list from the mode, unless it has stored one.
        Files.delete(probes);
        Files.setPosixFilePermissions(Files.createDirectory(probes), PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(doctor("", kernel("probed"))).contains("\"usable\":true");

        try (Stream<Path> folders = Files.list(cache)) {
            assertThat(folders.filter(each -> Files.isDirectory(each.resolve("probes"))))
                    .singleElement()
                    .asString()
                    .contains("user-S-1-5-");
        }
    }
}
