package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.assertFinding;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.Script;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;

/** What a library's imports say about unloading it. Nothing here is loaded unless a test says so. */
class ImportAuditTest extends InFramework {
    private Path build(String name, String statement, String... flags) throws Exception {
        Needs.cCompiler();
        Stream<String> headers = Stream.of(
                        "aio.h", "dlfcn.h", "math.h", "string.h", "sys/syscall.h", "syslog.h", "threads.h", "time.h")
                .flatMap(header -> Stream.of("-include", header));
        String[] all = Stream.of(
                        Stream.of("-w", "-D_GNU_SOURCE=", "-DON_CHECK=" + statement), headers, Stream.of(flags))
                .flatMap(each -> each)
                .toArray(String[]::new);
        return CCompiler.compile("faulty.c", folder.resolve(name), all).toRealPath();
    }

    private List<Finding> warnings(Path library, Finding.Code code) {
        Diagnosis diagnosis = resolver.diagnose(library, false);
        assertThat(diagnosis.usable()).as("%s", diagnosis).isTrue();
        return diagnosis.findings().stream()
                .filter(finding -> finding.code() == code)
                .toList();
    }

    @Test
    void whateverCouldLeaveSomethingBehindKeepsTheLibrary() throws Exception {
        start();
        Map<String, String> calls = Map.ofEntries(
                Map.entry("pthread_create", "(0, 0, idle, 0)"),
                Map.entry("thrd_create", "(0, 0, 0)"),
                Map.entry("pthread_key_create", "(0, 0)"),
                Map.entry("tss_create", "(0, 0)"),
                Map.entry("timer_create", "(0, 0, 0)"),
                Map.entry("on_exit", "(0, 0)"),
                Map.entry("aio_read", "(0)"),
                Map.entry("sigaction", "(0, 0, 0)"),
                Map.entry("setvbuf", "(stdout, 0, 0, 0)"),
                Map.entry("putenv", "(0)"),
                Map.entry("openlog", "(0, 0, 0)"),
                Map.entry("dlsym", "(0, 0)"),
                Map.entry("syscall", "(SYS_clone)"));

        for (Map.Entry<String, String> call : calls.entrySet()) {
            Path library = build("lib" + call.getKey() + ".so", call.getKey() + call.getValue());
            assertFinding(
                    warnings(library, Finding.Code.CANNOT_UNLOAD),
                    Finding.Code.CANNOT_UNLOAD,
                    "imports " + call.getKey());
        }
    }

    @Test
    void memoryMathsLocksFilesAndExitHandlersDoNot() throws Exception {
        start();
        String plain =
                "static pthread_mutex_t m; char *p = malloc(99); pthread_mutex_lock(&m); atexit(0); pthread_atfork(0, 0, 0);"
                        + " snprintf(p, 99, \"%f\", erf(atof(getenv(p)))); qsort(p, 9, 1, 0); clock_gettime(0, 0); puts(strdup(p)); free(p)";

        assertThat(resolver.diagnose(
                                build("libplain.so", plain, "-D_FORTIFY_SOURCE=2", "-fstack-protector-all", "-lm"),
                                false)
                        .findings())
                .isEmpty();
    }

    @Test
    void threadsOfCppAndOfOpenMpCountToo() throws Exception {
        start();
        Needs.cCompiler();
        Path source = Files.writeString(
                folder.resolve("pool.cc"),
                "#include <thread>\nextern \"C\" void go() { std::thread([] {}).detach(); }");
        Path pool = build("libpool.so", "", source.toString(), "-fno-gnu-unique", "-lstdc++");
        Path loop = build("libloop.so", "_Pragma(\"omp parallel\") pause()", "-fopenmp");

        assertFinding(warnings(pool, Finding.Code.CANNOT_UNLOAD), Finding.Code.CANNOT_UNLOAD, "_M_start_thread");
        assertFinding(warnings(loop, Finding.Code.CANNOT_UNLOAD), Finding.Code.CANNOT_UNLOAD, "GOMP_parallel");
    }

    @Test
    void aDependencyKeepsEveryGenerationThatIsLinkedWithItAlsoOnceItIsLoaded() throws Exception {
        Path pool = build("libpool.so", "pthread_create(0, 0, idle, 0)");
        Path helper = build("libhelper.so", "", pool.toString(), "-Wl,-rpath," + folder);
        start(
                "backplane.calc.library",
                library(1, helper.toString(), "-Wl,-rpath," + folder).toString());
        available(withLibrary("calc"));

        BackendStatus second = resolver.swap("calc", library(2, helper.toString(), "-Wl,-rpath," + folder));
        resolver.disable("calc");

        assertFinding(second.findings(), Finding.Code.CANNOT_UNLOAD, pool + " imports pthread_create");
        assertThat(generations("calc"))
                .containsExactly(GenerationStatus.State.RESIDENT, GenerationStatus.State.RESIDENT);
    }

    @Test
    void aFileThatTheBackendOpensBesideItsLibraryCountsToo() throws Exception {
        start("backplane.calc.library", library(1).toString());
        build("v1/libtimer.so", "timer_create(0, 0, 0)");
        Script.ON_OPEN.put("calc", context -> context.openBeside("libtimer.so"));
        available(withLibrary("calc"));

        assertFinding(resolver.awaitBackend("calc").findings(), Finding.Code.CANNOT_UNLOAD, "imports timer_create");
        assertThat(resolver.disable("calc").generations().getFirst().state())
                .isEqualTo(GenerationStatus.State.RESIDENT);
    }

    @Test
    void aBackendCanVouchForAnImport() throws Exception {
        Path helper = build("libjoins.so", "pthread_create(0, 0, idle, 0)");
        start(
                "backplane.calc.library",
                library(1, helper.toString(), "-Wl,-rpath," + folder).toString());
        available(inJava("calc").withLibrary(UNLOADABLE.withHarmlessImports("pthread_create")));

        assertThat(resolver.disable("calc").generations().getFirst().state())
                .isEqualTo(GenerationStatus.State.UNLOADED);
    }

    @Test
    void withoutLibjsigALibraryThatCouldSetAHandlerGetsAWarningWithTheFix() throws Exception {
        start();

        assertThat(warnings(build("libhandler.so", "signal(SIGSEGV, handler)"), Finding.Code.MAY_TAKE_SIGNALS))
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .contains("LD_PRELOAD=" + System.getProperty("java.home") + "/lib/libjsig.so");
    }
}
