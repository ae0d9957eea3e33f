package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.api.Setting;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.errors.ImportedFailure;
import org.backplane.fixture.isolated.Risky;
import org.backplane.fixture.isolated.backend.Providers;
import org.backplane.spi.Declaration;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Container;
import org.backplane.testkit.Load;
import org.backplane.testkit.NamedPipe;
import org.backplane.tests.support.LogLines;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** A third party's backends in workers, in one framework. The tests follow one deployment through its life. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class IsolationTest {
    private static final long SELF = ProcessHandle.current().pid();

    private final BlockingQueue<BackendEvent> events = new LinkedBlockingQueue<>();
    private final Map<String, String> configuration = new HashMap<>();
    private Path folder;
    private Container container;
    private BackendResolver resolver;
    private Risky risky;
    private Risky.Guest guest;

    @BeforeAll
    void start(@TempDir Path temporary) throws Exception {
        folder = temporary;
        container = new Container(
                folder,
                Map.of(
                        "backplane.isolate",
                        " Risky,\r\nunfit, injected, in-java",
                        "backplane.risky.library",
                        library("librisky.so", 1).toString(),
                        "backplane.risky.mode",
                        "from the parent",
                        "backplane.guest.library",
                        library("libguest.so", 1).toString(),
                        "backplane.injected.library",
                        library("libcalculator.so", 1).toString(),
                        "backplane.guest.enabled",
                        "false"),
                Risky.class,
                Calculator.class,
                ConfigurationAdmin.class);
        container.context().registerService(BackendListener.class, events::add, null);
        container.built("org.apache.felix.configadmin");
        container.start(new BundleBuilder("risky.api").exporting(Risky.class).build());
        container.start(new BundleBuilder("risky").containing(Providers.class).build());
        resolver = container.resolver();
        risky = container.service(Risky.class);
        guest = container.service(Risky.Guest.class);
    }

    @AfterAll
    void stoppingLeavesNoWorkerAndNoFolder() throws Exception {
        container.close();

        assertThat(ProcessHandle.current().children()).isEmpty();
        assertThat(folder.resolve("cache/workers")).isEmptyDirectory();
    }

    private Path library(String name, int id) throws Exception {
        return InFramework.compile(folder.resolve("v" + id).resolve(name), id);
    }

    private void configure(String key, String value) throws IOException {
        configuration.put(key, value);
        container
                .service(ConfigurationAdmin.class)
                .getConfiguration(Setting.PID, "?")
                .update(FrameworkUtil.asDictionary(Map.copyOf(configuration)));
    }

    private void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            events.take();
        }
    }

    private GenerationStatus latest(String backend) {
        return resolver.awaitBackend(backend).generations().getLast();
    }

    @Test
    @Order(1)
    void aBackendServesFromAWorkerWithItsSettingsAndCallbacks() throws IOException {
        assertThat(risky.pid()).isNotEqualTo(SELF);
        assertThat(risky.mode()).contains("from the parent");
        assertThat(risky.applyAndAddId(value -> value + risky.libraryId(), 10)).isEqualTo(12);

        assertThat(latest("risky").pid()).contains(risky.pid());
        assertThat(resolver.awaitBackend("risky").symbols()).containsEntry("library_id", true);
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("librisky.so");
    }

    @Test
    @Order(2)
    void whatCannotBeIsolatedSaysWhyAndDoesNotRunHereSilently() throws Exception {
        container.start(new BundleBuilder("fixture.api")
                .exporting(Calculator.class)
                .exporting(ImportedFailure.class)
                .build());
        for (Declaration declaration :
                new Declaration[] {InFramework.withLibrary("injected"), InFramework.inJava("in-java")}) {
            Script.DECLARATIONS.put(declaration.name(), declaration);
            container.start(new BundleBuilder(declaration.name())
                    .containing(FixtureProvider.class)
                    .build());
        }

        assertThatThrownBy(() -> container.service(Risky.Unfit.class).sizeOf(ByteBuffer.allocate(1)))
                .isInstanceOf(BackendUnavailableException.class)
                .hasMessageContainingAll("Unfit.sizeOf uses java.nio.ByteBuffer", "backplane.isolate");
        assertOnlyFinding("injected", BackendStatus.State.UNAVAILABLE, Finding.Code.CANNOT_ISOLATE);
        assertOnlyFinding("in-java", BackendStatus.State.AVAILABLE, Finding.Code.NOT_ISOLATED);
    }

    private void assertOnlyFinding(String backend, BackendStatus.State state, Finding.Code code) {
        BackendStatus status = resolver.awaitBackend(backend);
        assertThat(status.state()).isEqualTo(state);
        assertThat(status.findings()).extracting(Finding::code).containsExactly(code);
    }

    @Test
    @Order(3)
    void aCrashFailsOneCallAndIsLoggedAndRecorded() throws Exception {
        long before = risky.pid();
        Risky.Token token = risky.newToken();
        try (LogLines log = new LogLines()) {
            assertThatThrownBy(risky::crash)
                    .isInstanceOf(BackplaneException.class)
                    .hasMessageContainingAll("the worker of risky", "SIGSEGV");
            assertThat(log.await("another starts")).contains("pid " + before, "SIGSEGV");
        }

        assertThatThrownBy(token::libraryId).isInstanceOf(BackendRetiredException.class);
        assertThat(risky.libraryId()).isEqualTo(1);
        await(() -> latest("risky").pid().equals(Optional.of(risky.pid())));
        assertThat(latest("risky").id()).isEqualTo(1);
    }

    @Test
    @Order(4)
    void theDeadlineEndsAHungNativeCallAndFlightRecorderShowsIt() throws Exception {
        Path pipe = NamedPipe.in(folder).path();
        long hung = risky.pid();
        try (Recording recording = new Recording()) {
            recording.start();
            configure("backplane.worker.deadline", "200ms");
            assertThatThrownBy(() -> risky.readByte(pipe)).hasMessageContainingAll("worker", "deadline of 200 ms");
            configure("backplane.worker.deadline", "0");
            await(() -> latest("risky").pid().filter(pid -> pid != hung).isPresent());
            recording.dump(folder.resolve("recording.jfr"));
        }

        assertThat(RecordingFile.readAllEvents(folder.resolve("recording.jfr")))
                .filteredOn(event -> event.getEventType().getName().equals("org.backplane.Worker"))
                .anySatisfy(event -> {
                    assertThat(event.getLong("pid")).isEqualTo(hung);
                    assertThat(event.getString("outcome")).contains("deadline");
                });
    }

    @Test
    @Order(5)
    void aLibraryThatExistsOncePerProcessSwapsAndAnObjectKeepsItsWorker() throws Exception {
        Path second = library("librisky.so", 2);
        long old = risky.pid();
        try (Load load = new Load(1, () -> assertThat(risky.libraryId()).isIn(1, 2));
                Risky.Token token = risky.newToken()) {
            resolver.swap("risky", second);
            load.awaitCalls(10);

            assertThat(risky.libraryId()).isEqualTo(2);
            assertThat(risky.libraryIdOf(token)).isEqualTo(1);
            assertThat(resolver.awaitBackend("risky").generations().getFirst().pid())
                    .contains(old);
        }
        await(() -> resolver.awaitBackend("risky").generations().getFirst().state() == GenerationStatus.State.UNLOADED);
        assertThat(ProcessHandle.of(old)).isEmpty();
    }

    @Test
    @Order(6)
    void aDependentJoinsTheWorkerAndItsSwapReplacesThatOnlyIfItsLibraryWorks() throws Exception {
        resolver.enable("guest");
        long shared = risky.pid();
        try (Risky.Token token = risky.newToken()) {
            assertThat(guest.pid()).isEqualTo(shared);
            assertThat(guest.libraryIdOf(token)).isEqualTo(2);

            Path crashing = library("libguest.so", 13);
            assertThatThrownBy(() -> resolver.swap("guest", crashing)).hasMessageContaining("SIGSEGV");
            assertThat(token.libraryId()).isEqualTo(2);
            assertThat(risky.pid()).isEqualTo(shared);
        }

        Path second = library("libguest.so", 2);
        try (Load _ = new Load(1, () -> assertThat(guest.libraryId()).isIn(1, 2))) {
            resolver.swap("guest", second);
        }

        assertThat(guest.libraryId()).isEqualTo(2);
        assertThat(guest.pid()).isEqualTo(risky.pid()).isNotEqualTo(shared);
        resolver.disable("guest");
    }

    @Test
    @Order(7)
    void theSettingMovesABackendBothWaysAndFailsNoCall() throws Exception {
        try (Load _ = new Load(1, () -> assertThat(risky.libraryId()).isEqualTo(2))) {
            configure("backplane.isolate", "unfit");
            await(() -> risky.pid() == SELF);
            assertThat(latest("risky").pid()).isEmpty();

            configure("backplane.isolate", "risky");
            await(() -> risky.pid() != SELF);
        }
        assertThat(container.service(Risky.Unfit.class).sizeOf(ByteBuffer.allocate(1)))
                .isEqualTo(1);
    }
}
