package org.backplane.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.worker.Sample.Counter;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ways in which a real worker ends, and what follows. */
class WorkerLifeTest {
    private static SampleWorker worker;
    private static Sample sample;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        worker = new SampleWorker(folder);
        sample = worker.sample;
    }

    @AfterAll
    static void closingLeavesNothing() throws Exception {
        long pid = sample.pid();
        worker.close();

        assertThat(ProcessHandle.of(pid)).isEmpty();
        assertThat(worker.folder.toFile().list()).isSubsetOf("classes.jar", "crash.log");
        assertThatThrownBy(sample::pid).isInstanceOf(BackendRetiredException.class);
    }

    @ParameterizedTest
    @CsvSource({"segv, was ended by SIGSEGV in [libc", "exit, exited with status 3", "abort, was ended by SIGABRT"})
    void aDeathFailsTheCallRetiresTheObjectsAndIsFollowedByAnotherProcess(String how, String said) {
        long before = sample.pid();
        Counter counter = sample.newCounter();
        CompletableFuture<Integer> pending = sample.doubled(new CompletableFuture<>());

        assertThatThrownBy(() -> sample.die(how))
                .isExactlyInstanceOf(BackplaneException.class)
                .hasMessageContainingAll("the worker of sample (pid " + before + ")", said)
                .hasMessageEndingWith("about to " + how);

        assertThat(worker.root.children()).isEmpty();
        assertThatThrownBy(counter::next)
                .isInstanceOf(BackendRetiredException.class)
                .hasMessageContaining(said);
        assertThatThrownBy(() -> sample.valueOf(counter)).isInstanceOf(BackendRetiredException.class);
        assertThatThrownBy(pending::join).hasMessageContaining(said);
        counter.close();
        assertThat(sample.pid()).isNotEqualTo(before);
    }

    @Test
    void aKillBetweenCallsFailsNoneAndTakesTheWorkersChildren() throws Exception {
        long before = sample.pid();
        long child = sample.spawn();

        ProcessHandle.of(before).orElseThrow().destroyForcibly();

        assertThat(sample.pid()).isNotEqualTo(before);
        awaitEnd(child);
    }

    @Test
    void theDeadlineEndsAHungCall() {
        long before = sample.pid();
        assertThatThrownBy(() -> sample.meet(Integer.MAX_VALUE, () -> worker.deadline = Duration.ofMillis(100)))
                .isInstanceOf(BackplaneException.class)
                .hasMessageContainingAll("worker", "deadline of 100 ms", "killed");
        worker.deadline = Duration.ZERO;

        assertThat(ProcessHandle.of(before)).isEmpty();
        assertThat(sample.pid()).isNotEqualTo(before);
    }

    @Test
    void aSpoiledWorkerAnswersAndIsReplaced() {
        long before = sample.pid();
        sample.die("spoil");
        assertThat(sample.pid()).isNotEqualTo(before);
    }

    @Test
    void deathsInARowAreReportedUntilACallIsAnswered() {
        sample.pid();
        for (int i = 0; i < 3; i++) {
            assertThatThrownBy(() -> sample.die("exit")).hasMessageContaining("status 3");
        }
        worker.worker.session();

        assertThat(worker.worker.findings()).singleElement().asString().contains("3 times in a row", "status 3");
        sample.pid();
        assertThat(worker.worker.findings()).isEmpty();
    }

    @Test
    void callsFailAtOnceWhileNoProcessStartsAndWorkAgainAfterwards() throws Exception {
        sample.pid();
        Files.createFile(worker.poison);
        assertThatThrownBy(() -> sample.die("exit")).hasMessageContaining("status 3");

        assertThatThrownBy(sample::pid)
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContaining("status 3");
        assertThat(worker.worker.findings()).extracting(Finding::code).containsExactly(Finding.Code.CRASHES);

        worker.starts.clear();
        Files.delete(worker.poison);
        assertThat(worker.starts.take()).isEqualTo(sample.pid());
    }

    @Test
    void thePauseDoublesUpToALimitAndEndsWithARecovery() {
        BackOff backOff = new BackOff();
        List<Long> pauses = Stream.generate(() -> backOff.afterDeath(false).toMillis())
                .limit(100)
                .toList();

        assertThat(pauses).startsWith(0L, 0L, 100L, 200L, 400L).isSorted().endsWith(10_000L);
        assertThat(backOff.afterDeath(true)).isZero();
    }

    @Test
    void aStoppedWorkerEndsWithAParentThatIsKilledAndNoSocketIsLeft(@TempDir Path folder) throws Exception {
        Process parent = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SampleWorker.class.getName(),
                        folder.toString())
                .redirectErrorStream(true)
                .start();
        long pid;
        try (BufferedReader output = parent.inputReader()) {
            pid = Long.parseLong(output.readLine());
            assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + pid)
                            .start()
                            .waitFor())
                    .isZero();
        } finally {
            parent.destroyForcibly();
        }

        awaitEnd(pid);
        try (Stream<Path> sockets = Files.find(folder, 3, (_, file) -> file.isOther())) {
            assertThat(sockets).isEmpty();
        }
    }

    /** An orphan stays a zombie where nothing reaps it, as in a container. */
    private static void awaitEnd(long pid) throws InterruptedException {
        try {
            while (!Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ")) {
                Thread.sleep(10);
            }
        } catch (IOException _) {
            // It is gone.
        }
    }
}
