package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.probed.Providers;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.NamedPipe;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;

/** Libraries that would end the JVM, as a backend's library. This JVM's survival is part of every test. */
class ProbeTest extends InFramework {
    private Bundle bundle;

    private Path faulty(String name, String... flags) throws Exception {
        Needs.cCompiler();
        return CCompiler.compile("faulty.c", folder.resolve(name), flags).toRealPath();
    }

    private BackendStatus startOn(String backend, Path library, String... settings) throws Exception {
        start(Stream.concat(Stream.of("backplane." + backend + ".library", library.toString()), Stream.of(settings))
                .toArray(String[]::new));
        bundle = container.start(
                new BundleBuilder("probed").containing(Providers.class).build());
        return resolver.awaitBackend(backend);
    }

    private String noting() {
        return "note(\"" + folder.resolve("pids") + "\")";
    }

    private List<Long> otherProcesses() throws IOException {
        return Files.readAllLines(folder.resolve("pids")).stream()
                .map(Long::valueOf)
                .filter(pid -> pid != ProcessHandle.current().pid())
                .toList();
    }

    private void assertNothingIsLeft() throws Exception {
        for (long pid : otherProcesses()) {
            // A killed daemon stays a zombie until the system's first process collects it.
            while (ProcessHandle.of(pid)
                    .flatMap(process -> process.info().command())
                    .isPresent()) {
                Thread.yield();
            }
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
        assertThat(folder.resolve("cache/probes")).isEmptyDirectory();
    }

    private BackendStatus restart(String backend) throws Exception {
        container.built("backplane-resolver").stop();
        container.built("backplane-resolver").start();
        resolver = container.resolver();
        return resolver.awaitBackend(backend);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -DON_LOAD=fputs("no licence", stderr); abort() | CRASHES | SIGABRT while it loaded it; its last output was: no licence
            -DON_LOAD=*(volatile int *)getenv("NONE") = 1 | CRASHES | SIGSEGV while it loaded it
            -DON_LOAD=exit(0) | CRASHES | exited early with status 0
            -DON_CHECK=fputs("no graph library", stderr); abort() | CRASHES | ran the backend's check; its last output was: no graph library
            -DON_LOAD=signal(SIGSEGV, handler); signal(SIGBUS, handler) | TAKES_SIGNALS | SIGBUS and SIGSEGV
            -DON_CHECK=signal(SIGFPE, SIG_DFL) | TAKES_SIGNALS | SIGFPE
            -DON_CHECK=return 1 | NO_DEVICE | there is no card
            -DON_CHECK=return -1 | CHECK_FAILED | wrong result
            -DON_CHECK=int absent(void); return absent() | UNDEFINED_SYMBOL | absent
            """)
    void aFaultIsAFindingAndTheFileNeverEntersTheJvm(String flag, Finding.Code code, String message) throws Exception {
        Path library = faulty("libfaulty.so", flag);

        BackendStatus status = startOn("plain", library);

        assertFinding(status.findings(), code, message);
        assertThat(resolver.diagnose("plain", true)).isEqualTo(new Diagnosis(false, status.findings()));
        assertThat(resolver.diagnose("plain", false).usable()).isTrue();
        assertThat(mapped(library)).isEmpty();
        assertThat(bundle.getState()).isEqualTo(Bundle.ACTIVE);
        assertThat(folder.resolve("cache/probes")).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -DON_UNLOAD=if (getenv("BACKPLANE_PROBE")) abort() | SIGABRT while it unloaded it
            -DON_LOAD=pthread_t t; pthread_create(&t, NULL, idle, NULL) | leaves a thread running
            -DON_LOAD=signal(SIGUSR1, handler) | leaves its handler of SIGUSR1 behind
            """)
    void aLibraryThatCannotBeUnloadedIsUsedAndKept(String flag, String message) throws Exception {
        BackendStatus status = startOn("plain", faulty("libfaulty.so", flag));

        assertThat(status.state()).isEqualTo(State.AVAILABLE);
        assertFinding(status.findings(), Finding.Code.CANNOT_UNLOAD, message);
        assertThat(resolver.disable("plain").generations().getFirst().state())
                .isEqualTo(GenerationStatus.State.RESIDENT);
    }

    @Test
    void aDiskThatFillsDuringTheProbeDoesNotCountAgainstTheLibrary() throws Exception {
        Path full = Files.createFile(folder.resolve("full"));
        Path library = faulty(
                "libfaulty.so",
                "-DON_LOAD=if (!access(\"" + full + "\", F_OK) && symlink(\"/dev/full\", \"report.next\")) abort()");

        assertFinding(startOn("plain", library).findings(), Finding.Code.NOT_PERMITTED, "No space left on device");
        Files.delete(full);
        assertThat(restart("plain").state()).isEqualTo(State.AVAILABLE);
    }

    @Test
    void aThreadOfAnotherLibraryThatStaysPreventsNoUnloading() throws Exception {
        Path driver = faulty("libdriver.so", "-DON_LOAD=pthread_t t; pthread_create(&t, NULL, idle, NULL)");
        Path library = faulty("libfaulty.so", "-include", "dlfcn.h", "-DON_CHECK=dlopen(\"" + driver + "\", RTLD_NOW)");

        assertThat(startOn("plain", library).findings()).isEmpty();
        assertThat(resolver.disable("plain").generations().getFirst().state())
                .isEqualTo(GenerationStatus.State.UNLOADED);
    }

    @Test
    void aChattyHangIsEndedWithAllThatItStarted() throws Exception {
        String daemon = "if (!fork()) { setsid(); if (!fork()) { " + noting() + "; idle(NULL); } _exit(0); }";
        Path library = faulty("libfaulty.so", "-DON_LOAD=" + noting() + ";" + daemon + "for (;;) puts(\"waiting\")");

        assertFinding(
                startOn("plain", library, "backplane.probe.timeout", "3s").findings(),
                Finding.Code.HANGS,
                "3000 ms",
                "waiting");
        assertThat(otherProcesses()).hasSize(2);
        assertNothingIsLeft();
    }

    @Test
    void noiseAndChildrenDoNotConfuseAPass() throws Exception {
        String daemon = "if (!fork()) { " + noting() + "; idle(NULL); }";
        Path library = faulty(
                "libfaulty.so",
                "-DON_CHECK=" + daemon
                        + "for (int i = 0; i < 200000; i++) puts(\"#  SIGSEGV (0xb)\"); signal(SIGPIPE, SIG_IGN)");

        assertThat(startOn("plain", library).state()).isEqualTo(State.AVAILABLE);
        assertNothingIsLeft();
    }

    @Test
    void aHangDelaysNeitherAnotherBackendNorTheContainersStop() throws Exception {
        NamedPipe pipe = NamedPipe.in(folder);
        Path hanging = faulty(
                "libhanging.so", "-DON_LOAD=" + noting() + "; fopen(\"" + pipe.path() + "\", \"r\"); idle(NULL)");
        BackendStatus other = startOn(
                "card",
                faulty("libfaulty.so"),
                "backplane.plain.library",
                hanging.toString(),
                "backplane.probe.timeout",
                FOREVER);
        pipe.awaitReader().close();

        assertThat(other.state()).isEqualTo(State.AVAILABLE);
        assertThat(resolver.backends())
                .extracting(BackendStatus::name, BackendStatus::state)
                .contains(tuple("plain", State.STARTING));
        container.close();
        assertNothingIsLeft();
    }

    @Test
    void aVerdictHoldsUntilAFileChangesOrItsEntryIsDamaged() throws Exception {
        Path dependency = faulty("libdependency.so");
        startOn("plain", faulty("libfaulty.so", "-DON_LOAD=" + noting(), dependency.toString()));
        assertThat(restart("plain").state()).isEqualTo(State.AVAILABLE);
        assertThat(otherProcesses()).hasSize(1);

        try (Stream<Path> entries = Files.list(folder.resolve("cache/verdicts"))) {
            Path entry = entries.findFirst().orElseThrow();
            byte[] bytes = Files.readAllBytes(entry);
            bytes[bytes.length - 20] ^= 1;
            Files.write(entry, bytes);
        }
        restart("plain");
        assertThat(restart("plain").state()).isEqualTo(State.AVAILABLE);
        assertThat(otherProcesses()).hasSize(2);

        bundle.stop();
        faulty("libdependency.so", "-DON_LOAD=abort()");
        bundle.start();
        assertFinding(resolver.awaitBackend("plain").findings(), Finding.Code.CRASHES, "SIGABRT");
    }

    @Test
    void aStoredCrashStartsNoChildUntilAnOperatorReloads() throws Exception {
        Path licence = folder.resolve("licence");
        startOn(
                "plain",
                faulty("libfaulty.so", "-DON_LOAD=" + noting() + "; if (access(\"" + licence + "\", R_OK)) abort()"));
        Files.createFile(licence);

        assertFinding(restart("plain").findings(), Finding.Code.CRASHES, "SIGABRT");
        assertThat(otherProcesses()).hasSize(1);
        assertThat(resolver.reload("plain").state()).isEqualTo(State.AVAILABLE);
    }

    @Test
    void whetherThereIsADeviceIsAskedEveryTime() throws Exception {
        Path card = Files.createFile(folder.resolve("card"));
        assertThat(startOn("card", faulty("libfaulty.so", "-DON_CHECK=return access(\"" + card + "\", R_OK) != 0"))
                        .state())
                .isEqualTo(State.AVAILABLE);

        Files.delete(card);

        assertFinding(restart("card").findings(), Finding.Code.NO_DEVICE, "no card");
    }

    @Test
    void aDependentIsProbedOnTopOfItsNeed() throws Exception {
        Path base = faulty("base/libbase.so");
        Path dependent = faulty("other/libfaulty.so", "-DON_CHECK=abort()", base.toString());

        BackendStatus status = startOn("dependent", dependent, "backplane.plain.library", base.toString());

        assertFinding(status.findings(), Finding.Code.CRASHES, "ran the backend's check");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rwxrwxrwx", "rwxrwxr-x"})
    void inAVolumeThatOthersCanWriteTheCacheIsAPrivateFolder(String mode) throws Exception {
        Path volume = folder.resolve("cache");
        Path own = volume.resolve("user-" + Files.getAttribute(folder, "unix:uid"));
        // As Kubernetes leaves a volume that it has mounted again.
        for (Path each : List.of(volume, volume.resolve("verdicts"), own, own.resolve("planted"))) {
            Files.setPosixFilePermissions(Files.createDirectories(each), PosixFilePermissions.fromString(mode));
        }

        assertThat(startOn("plain", faulty("libfaulty.so")).state()).isEqualTo(State.AVAILABLE);
        assertThat(Files.getPosixFilePermissions(own)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        assertThat(own.resolve("verdicts")).isNotEmptyDirectory();
        assertThat(own.resolve("planted")).doesNotExist();
    }

    @Test
    void theCheckIsProbedWithTheBackendsSettingsAndAgainWhenTheyChange() throws Exception {
        Path library = faulty("libfaulty.so");
        assertThat(startOn("plain", library).state()).isEqualTo(State.AVAILABLE);
        container.close();

        // In this JVM that check would end the tests.
        assertFinding(
                startOn("plain", library, "backplane.plain.mode", "halt").findings(), Finding.Code.CRASHES, "status 7");
    }

    @Test
    void aSettingThatTheProbeCouldNotBeSentHasTheCheckRunInTheJvm() throws Exception {
        BackendStatus status = startOn("plain", faulty("libfaulty.so"), "backplane.plain.undeclared", "fail");

        assertFinding(status.findings(), Finding.Code.CHECK_FAILED, "told to fail");
    }

    @Test
    void aHangInUnloadingIsNotRemembered() throws Exception {
        Path slow = Files.createFile(folder.resolve("slow"));
        Path library = faulty("libfaulty.so", "-DON_UNLOAD=if (!access(\"" + slow + "\", F_OK)) idle(NULL)");
        assertFinding(
                startOn("plain", library, "backplane.probe.timeout", "5s").findings(),
                Finding.Code.CANNOT_UNLOAD,
                "did not finish");
        Files.delete(slow);

        assertThat(restart("plain").findings()).isEmpty();
    }

    @Test
    void anEmptyFileMayBeAContainersPlaceholder() throws Exception {
        List<Finding> findings = startOn("card", Files.createFile(folder.resolve("libfaulty.so")))
                .findings();

        assertFinding(findings, Finding.Code.NOT_A_LIBRARY, "is empty");
        assertThat(findings.getFirst().fix()).contains("container runtime").doesNotContain("pip");
    }

    @Test
    void aCacheThatOthersCanWriteIsRefused() throws Exception {
        Files.setPosixFilePermissions(
                Files.createDirectories(folder.resolve("cache/verdicts")),
                PosixFilePermissions.fromString("rwxrwxrwx"));

        assertFinding(
                startOn("plain", faulty("libfaulty.so")).findings(),
                Finding.Code.NOT_PERMITTED,
                "another user owns or can write");
    }
}
