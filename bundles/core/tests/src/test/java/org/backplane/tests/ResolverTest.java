package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendService;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.Requirement;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Device;
import org.backplane.fixture.Script;
import org.backplane.spi.Declaration;
import org.backplane.testkit.Background;
import org.backplane.testkit.Pause;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.ServiceReference;
import org.osgi.service.condition.Condition;

class ResolverTest extends InFramework {
    @Test
    void aContractWithNoBackendBundleHasAStub() throws Exception {
        start();

        assertFinding(findingsOf(calculator::backend), Finding.Code.BACKEND_MISSING, Calculator.class.getName());
        assertThat(container.references(Calculator.class, null))
                .extracting(reference -> reference.getBundle().getSymbolicName())
                .containsExactly("fixture.api");
    }

    @Test
    void theStubCarriesTheReasonOfEveryBackend() throws Exception {
        start("backplane.off.enabled", "False");
        Bundle absent = install(withLibrary("absent").withRanking(1));
        install(inJava("off"));

        assertThat(findingsOf(calculator::backend))
                .extracting(Finding::code, Finding::fix)
                .containsExactly(
                        tuple(
                                Finding.Code.NOT_FOUND,
                                "install " + LIBRARY + ", or set backplane.absent.library to its file or folder"),
                        tuple(Finding.Code.BACKEND_MISSING, "backend:enable off"));
        assertThat(absent.getState()).isEqualTo(Bundle.ACTIVE);
        assertThat(container.references(BackendService.class, null)).isEmpty();
        assertThat(resolver.enable("off").state()).isEqualTo(State.AVAILABLE);
    }

    @Test
    void choosesByPreferenceRankingVersionAndName() throws Exception {
        start("backplane.prefer", "Favourite, other");
        Script.ON_OPEN.put("newer", context -> context.version(new LibraryVersion("1.10")));
        Script.ON_OPEN.put("alpha", context -> context.version(new LibraryVersion("1.9")));
        Script.ON_OPEN.put("beta", context -> context.version(new LibraryVersion("1.9")));
        List<String> chosen = new ArrayList<>();
        for (Declaration next : List.of(
                inJava("beta"),
                inJava("alpha"),
                inJava("newer"),
                inJava("ranked").withRanking(1),
                inJava("favourite").withRanking(-1))) {
            install(next);
            chosen.add(calculator.backend());
        }

        assertThat(chosen).containsExactly("beta", "alpha", "newer", "ranked", "favourite");
        assertThat(resolver.prefer("BETA").selected()).isTrue();
        assertThat(calculator.backend()).isEqualTo("beta");
    }

    @Test
    void aStatelessContractFailsOverAndBackOnOneService() throws Exception {
        start();
        available(inJava("low"));
        Bundle high = available(inJava("high").withRanking(1));
        List<ServiceReference<?>> before = container.references(Calculator.class, null);

        high.stop();
        assertThat(calculator.backend()).isEqualTo("low");
        high.start();
        assertThat(calculator.backend()).isEqualTo("high");
        resolver.disable("high");
        assertThat(calculator.backend()).isEqualTo("low");
        assertThat(container.references(Calculator.class, null)).isEqualTo(before);
    }

    @Test
    void aStatefulContractStaysUntilAnOperatorMovesIt() throws Exception {
        start();
        Device device = container.service(Device.class);
        available(inJava("cpu"));
        Bundle gpu = available(inJava("gpu").withRanking(1));
        assertThat(device.backend()).isEqualTo("gpu");

        available(inJava("better").withRanking(2));
        assertThat(device.backend()).isEqualTo("gpu");
        gpu.stop();
        assertThatThrownBy(device::backend).hasMessageContainingAll("gpu has stopped", "stateful", "backend:prefer");
        gpu.start();
        assertThat(device.backend()).isEqualTo("gpu");
        resolver.prefer("cpu");
        assertThat(device.backend()).isEqualTo("cpu");
        resolver.disable("cpu");
        assertThat(device.backend()).isEqualTo("better");
    }

    @Test
    void anUnusedStatefulContractWaitsForABetterBackendThatIsBeingUpdated() throws Exception {
        start("backplane.swap.grace", FOREVER);
        available(inJava("cpu"));
        Bundle gpu = available(inJava("gpu").withRanking(1));
        gpu.stop();

        Background<String> call =
                Background.call(container.service(Device.class)::backend).waiting();
        gpu.start();
        assertThat(call.result()).isEqualTo("gpu");
    }

    @Test
    void callsWaitForABetterBackendThatIsStartingAndForNoOther() throws Exception {
        start();
        Pause loading = new Pause();
        Script.ON_OPEN.put("high", _ -> loading.run());
        Script.ON_OPEN.put("lowest", _ -> loading.run());
        available(inJava("low"));
        install(inJava("lowest").withRanking(-1));
        assertThat(calculator.backend()).isEqualTo("low");
        install(inJava("high").withRanking(1));

        Background<String> call = Background.call(calculator::backend).waiting();
        assertThat(resolver.resolve(Calculator.class, Requirement.any().backend("low"))
                        .backend())
                .isEqualTo("low");
        assertThat(resolver.backends())
                .extracting(BackendStatus::state)
                .containsExactly(State.STARTING, State.AVAILABLE, State.STARTING);
        loading.release();
        assertThat(call.result()).isEqualTo("high");
    }

    @Test
    void aBackendThatHangsBecomesUnavailableAndItsLateResultIsDropped() throws Exception {
        start("backplane.probe.timeout", "1s");
        Pause loading = new Pause();
        Script.ON_OPEN.put("slow", _ -> loading.run());
        install(inJava("slow"));

        assertFinding(findingsOf(calculator::backend), Finding.Code.HANGS, "slow");
        loading.release();
        assertThat(Script.CLOSED.take()).isEqualTo("slow");
        assertThat(resolver.awaitBackend("slow").state()).isEqualTo(State.UNAVAILABLE);
    }

    @Test
    void aBackendMayCallItsOwnContractWhileItLoads() throws Exception {
        start();
        available(inJava("low"));
        List<String> seen = new CopyOnWriteArrayList<>();
        Script.ON_OPEN.put("high", _ -> seen.add(calculator.backend()));
        available(inJava("high").withRanking(1));

        assertThat(seen).containsExactly("low");
        assertThat(calculator.backend()).isEqualTo("high");
    }

    @Test
    void aRequirementPicksAmongBackendsAndFollowsThem() throws Exception {
        start();
        Script.ON_OPEN.put("plain", context -> context.feature("fast"));
        available(withLibrary("plain").withRanking(1), library(1));
        Calculator negating =
                resolver.resolve(Calculator.class, Requirement.any().functions("negate"));
        assertFinding(findingsOf(negating::backend), Finding.Code.MISSING_SYMBOL, "plain 1.0.0", "negate");

        available(withLibrary("rich"), library(2, "-DWITH_NEGATE"));

        assertThat(negating.negate(3)).isEqualTo(-3);
        assertThat(resolver.resolve(Calculator.class, Requirement.any().version("[2,3)"))
                        .backend())
                .isEqualTo("rich");
        assertThat(resolver.resolve(Calculator.class, Requirement.any().features("fast"))
                        .backend())
                .isEqualTo("plain");
        assertThat(resolver.resolve(Calculator.class, Requirement.any().filter("(service.ranking<=0)"))
                        .backend())
                .isEqualTo("rich");
        assertThatThrownBy(() -> resolver.resolve(Runnable.class, Requirement.any()))
                .hasMessageContaining("@Contract");
    }

    @Test
    void publishesTheServiceAndTheConditionThroughTheBackendsBundle() throws Exception {
        start();
        available(inJava("other").withRanking(9));
        Bundle bundle = available(withLibrary("calc").withRanking(5), library(1));
        String condition = "(osgi.condition.id=backplane.calc)";
        container.service(Condition.class, condition);
        BackendService service = container.service(
                BackendService.class, "(&(backplane.name=calc)(backplane.version=1)(service.ranking=5))");
        ServiceReference<?> reference = container
                .references(BackendService.class, "(backplane.name=calc)")
                .getFirst();
        assertThat(reference.getBundle()).isEqualTo(bundle);
        assertThat(List.of(service.supports("add"), service.supports("negate"))).containsExactly(true, false);
        Calculator own = service.implementation(Calculator.class);

        Path second = library(2, "-DWITH_NEGATE");
        resolver.swap("calc", second);

        assertThat(container.service(BackendService.class, "(backplane.functions=negate)"))
                .isSameAs(service);
        assertThat(service.path()).hasValue(second);
        assertThat(own.libraryId()).isEqualTo(2);
        resolver.disable("calc");
        assertThat(container.references(Condition.class, condition)).isEmpty();
        assertThat(reference.getBundle()).isNull();
        assertFinding(findingsOf(own::backend), Finding.Code.BACKEND_MISSING, "calc is disabled");
    }

    @Test
    void listenersHearEachChangeInOrder() throws Exception {
        start();
        available(inJava("calc")).stop();

        List<String> heard = new ArrayList<>();
        while (!heard.contains("UNLOADED")) {
            switch (events.take()) {
                case BackendEvent.StateChanged changed ->
                    heard.add(changed.state().name());
                case BackendEvent.GenerationChanged changed ->
                    heard.add(changed.generation().state().name());
                case BackendEvent.Withdrawn _ -> heard.add("withdrawn");
                case BackendEvent.SelectionChanged changed
                when changed.contract().endsWith("Calculator") ->
                    heard.add("selected " + changed.backend().orElse("none"));
                case BackendEvent.SelectionChanged _ -> {}
            }
        }
        assertThat(heard)
                .containsExactly(
                        "STARTING",
                        "SERVING",
                        "AVAILABLE",
                        "selected calc",
                        "DRAINING",
                        "withdrawn",
                        "selected none",
                        "UNLOADED");
    }

    @Test
    void theOperatorsChoicesOutlastAnUpdate() throws Exception {
        start();
        Bundle bundle = available(withLibrary("calc"), library(1));
        resolver.swap("calc", library(2));
        resolver.disable("calc");
        update(bundle, library(3));

        assertThat(resolver.awaitBackend("calc").state()).isEqualTo(State.DISABLED);
        assertFinding(findingsOf(() -> resolver.reload("calc")), Finding.Code.BACKEND_MISSING, "disabled");
        resolver.enable("calc");
        assertThat(calculator.libraryId()).isEqualTo(2);
    }

    @Test
    void aSecondBundleOfTheSameNameStandsByAndTakesOver() throws Exception {
        start();
        Bundle first = available(withLibrary("calc"), library(1));
        container.start(jar("calc.next", withLibrary("calc"), library(2)));
        assertThat(calculator.libraryId()).isEqualTo(1);

        first.uninstall();

        assertThat(calculator.libraryId()).isEqualTo(2);
    }

    @Test
    void aMistypedNameGetsTheNearMatches() throws Exception {
        start();
        available(inJava("cudnn"));

        assertThatThrownBy(() -> resolver.disable("cudmn"))
                .hasMessage("there is no backend 'cudmn'; did you mean cudnn?");
        assertThatThrownBy(() -> resolver.swap("cudnn", folder)).hasMessageContaining("no library to swap");
    }

    @ParameterizedTest
    @ValueSource(strings = {"backplane-resolver", "backplane-loader"})
    void restartingTheCoreUnloadsEverythingAndLoadsItAgain(String core) throws Exception {
        start();
        available(withLibrary("calc"), library(1));

        container.built(core).stop();
        assertThat(mapped(folder)).noneMatch(file -> file.contains(LIBRARY));
        assertFinding(findingsOf(calculator::backend), Finding.Code.BACKEND_MISSING, "resolver has stopped");
        container.built(core).start();
        assertThat(container.service(Calculator.class).libraryId()).isEqualTo(1);
    }
}
