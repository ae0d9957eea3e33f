package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendStatus;
import org.backplane.api.Setting;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Counter;
import org.backplane.fixture.Device;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.errors.ImportedFailure;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.Background;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.testkit.Pause;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** What happens between a backend's states: before its bundle has started, while it leaves, and while it is away. */
class TransitionsTest {
    @TempDir
    Path folder;

    private Container container;
    private Device device;

    private void start(String grace) throws Exception {
        Script.reset();
        container = new Container(
                folder,
                Map.of("backplane.swap.grace", grace, "backplane.swap.drain", "1h"),
                Calculator.class,
                ConfigurationAdmin.class);
        container.start(new BundleBuilder("fixture.api")
                .exporting(Calculator.class)
                .exporting(ImportedFailure.class)
                .build());
        device = container.service(Device.class);
    }

    @AfterEach
    void stop() throws Exception {
        container.close();
    }

    private Bundle install(Declaration declaration) throws Exception {
        Script.DECLARATIONS.put(declaration.name(), declaration);
        byte[] jar = new BundleBuilder(declaration.name())
                .containing(FixtureProvider.class)
                .build();
        return container.context().installBundle(declaration.name(), new ByteArrayInputStream(jar));
    }

    private Bundle install(String name, int ranking) throws Exception {
        return install(Declaration.of(name, Device.class).withRanking(ranking));
    }

    @Test
    void theFirstUseOfAStatefulContractWaitsForBundlesThatAreStillToStart() throws Exception {
        start("1h");
        Bundle gpu = install("gpu", 1);
        Bundle gone = install("gone", 2);
        install("cpu", 0).start();
        container.resolver().awaitBackends();

        Background<String> call = Background.call(device::backend).waiting();
        gpu.start();
        gone.uninstall();

        assertThat(call.result()).isEqualTo("gpu");
    }

    @Test
    void afterAUseOnTheStartingThreadItMovesUpAndNeverDown() throws Exception {
        start("1h");
        Bundle gpu = install("gpu", 2);
        Bundle lesser = install("lesser", 1);
        install("cpu", 0).start();
        assertThat(device.backend()).isEqualTo("cpu");

        gpu.start();
        assertThat(device.backend()).isEqualTo("gpu");
        gpu.uninstall();
        lesser.start();
        install("afterwards", 3).start();
        container.resolver().awaitBackends();

        assertThatThrownBy(device::backend).hasMessageContainingAll("gpu has stopped", "stateful");
    }

    @Test
    void aBundleThatStartsAfterAPauseIsNeitherAwaitedNorMovedTo() throws Exception {
        start("0");
        Bundle gpu = install("gpu", 1);
        install("cpu", 0).start();
        assertThat(Background.call(device::backend).result()).isEqualTo("cpu");

        gpu.start();
        container.resolver().awaitBackends();

        assertThat(device.backend()).isEqualTo("cpu");
    }

    @Test
    void enablingABackendThatIsStillLeavingReturnsTheOutcomeOfItsLoad() throws Exception {
        start("1h");
        install(Declaration.of("calc", Calculator.class)).start();
        Counter counter = container.service(Calculator.class).newCounter("busy");
        Pause pause = new Pause();
        Background.run(() -> counter.run(pause));
        pause.awaitReached();
        Background.call(() -> container.resolver().disable("calc")).waiting();

        Background<BackendStatus> enabling =
                Background.call(() -> container.resolver().enable("calc")).waiting();
        pause.release();

        assertThat(enabling.result().state()).isEqualTo(BackendStatus.State.AVAILABLE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStopDoesNotWaitForACallThatWaitsForAnotherBackendsSuccessor(boolean virtual) throws Exception {
        start("1h");
        Bundle gpu = install("gpu", 0);
        Bundle calc = install(Declaration.of("calc", Calculator.class));
        gpu.start();
        calc.start();
        Counter counter = container.service(Calculator.class).newCounter("outer");
        gpu.stop();
        CompletableFuture<Boolean> inside = new CompletableFuture<>();
        FutureTask<Boolean> call = new FutureTask<>(
                () -> counter.run(() -> {
                    inside.complete(true);
                    assertThat(device.backend()).isEqualTo("gpu");
                }),
                true);
        (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(call);
        inside.get();

        calc.stop();
        gpu.start();

        assertThat(call.get()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallThatAStopHasLeftBehindStillMakesAndUsesObjects(boolean itsNeedStops) throws Exception {
        Needs.cCompiler();
        Path library = CCompiler.compile("calculator.c", folder.resolve("libcalculator.so"), "-DID=2");
        start("1h");
        Bundle gpu = install("gpu", 0);
        Bundle base = install(Declaration.of("base", Calculator.class).withRanking(-1));
        Bundle calc = install(Declaration.of("calc", Calculator.class)
                .withLibrary(Library.named("libcalculator.so"))
                .withNeeds("base"));
        gpu.start();
        base.start();
        calc.start();
        container.resolver().swap("calc", library);
        Calculator calculator = container.service(Calculator.class);
        Counter earlier = calculator.newCounter("earlier");
        gpu.stop();
        Background<Integer> call = Background.call(() -> calculator.applyAndAddId(
                        value -> {
                            assertThat(device.backend()).isEqualTo("gpu");
                            earlier.newChild("later").close();
                            return value;
                        },
                        40))
                .waiting();

        (itsNeedStops ? base : calc).stop();
        gpu.start();

        assertThat(call.result()).isEqualTo(42);
        while (catchThrowable(earlier::libraryId) == null) {
            Thread.sleep(5);
        }
        assertThatThrownBy(earlier::libraryId).isInstanceOf(BackendRetiredException.class);
    }

    @Test
    void aLibrarySettingThatChangesWhileTheBundleIsAwayEndsAnOperatorsSwap() throws Exception {
        Needs.cCompiler();
        Path swapped = CCompiler.compile("calculator.c", folder.resolve("1/libcalculator.so"), "-DID=1");
        Path configured = CCompiler.compile("calculator.c", folder.resolve("2/libcalculator.so"), "-DID=2");
        start("1h");
        container.built("org.apache.felix.configadmin");
        Bundle calc = install(Declaration.of("calc", Calculator.class).withLibrary(Library.named("libcalculator.so")));
        calc.start();
        install("witness", 0).start();
        container.resolver().swap("calc", swapped);
        calc.stop();

        container
                .service(ConfigurationAdmin.class)
                .getConfiguration(Setting.PID, "?")
                .update(FrameworkUtil.asDictionary(
                        Map.of("backplane.calc.library", configured.toString(), "backplane.witness.enabled", "false")));
        while (container.resolver().awaitBackend("witness").state() != BackendStatus.State.DISABLED) {
            Thread.sleep(5);
        }
        calc.start();

        assertThat(container.service(Calculator.class).libraryId()).isEqualTo(2);
    }
}
