package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Device;
import org.backplane.fixture.Script;
import org.backplane.spi.Declaration;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.testkit.Pause;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

class DependentBackendTest extends InFramework {
    private static Declaration needing(String name, String... needs) {
        return Declaration.of(name, Device.class).withNeeds(needs);
    }

    private static Declaration base() {
        return Declaration.of("base", Calculator.class).withLibrary(UNLOADABLE);
    }

    @Test
    void followsItsNeedAsItComesAndGoes() throws Exception {
        start();
        install(needing("top", "middle"));
        install(needing("middle", "base"));
        assertFinding(
                resolver.awaitBackend("middle").findings(), Finding.Code.BACKEND_MISSING, "base", "no started bundle");
        assertFinding(
                resolver.awaitBackend("top").findings(), Finding.Code.BACKEND_MISSING, "middle, which is unavailable");

        Bundle base = install(base(), library(1));
        assertThat(resolver.awaitBackend("top").state()).isEqualTo(State.AVAILABLE);
        base.stop();
        assertThat(Script.CLOSED).containsExactly("top", "middle", "base");
        assertThat(resolver.awaitBackend("top").state()).isEqualTo(State.UNAVAILABLE);

        base.start();
        resolver.awaitBackends();
        resolver.disable("base");
        assertFinding(
                resolver.awaitBackend("middle").findings(), Finding.Code.BACKEND_MISSING, "base, which is disabled");
        resolver.enable("base");
        assertThat(resolver.awaitBackend("top").state()).isEqualTo(State.AVAILABLE);
    }

    @Test
    void loadsAgainOnItsNeedsNewLibraryAndKeepsTheOldOneMappedUntilThen() throws Exception {
        Path first = library(1);
        start("backplane.base.library", first.toString());
        List<Integer> seen = new CopyOnWriteArrayList<>();
        Pause secondLoad = new Pause();
        Script.ON_OPEN.put("top", context -> {
            seen.add(context.dependency("base").implementation(Calculator.class).libraryId());
            if (seen.size() == 2) {
                secondLoad.run();
            }
        });
        install(base());
        available(needing("top", "base"));

        resolver.swap("base", library(2));
        secondLoad.awaitReached();
        assertThat(mapped(first)).isNotEmpty();
        secondLoad.release();

        awaitGeneration("base", 1, GenerationStatus.State.UNLOADED);
        assertThat(seen).containsExactly(1, 2);
        assertThat(Script.CLOSED).containsExactly("top", "base");
    }

    @Test
    void failsNoCallWhileItsNeedIsUpdated() throws Exception {
        start("backplane.swap.grace", FOREVER);
        byte[] jar = jar("base", base(), library(1));
        Bundle base = container.start(jar);
        available(needing("top", "base"));
        Device device = container.service(Device.class);

        try (Load load = new Load(2, () -> assertThat(device.backend()).isEqualTo("top"))) {
            for (int i = 0; i < 20; i++) {
                base.update(new ByteArrayInputStream(jar));
                if (i % 2 == 0) {
                    load.awaitCalls(20);
                }
            }
        }
    }

    @Test
    void aLoadThatCallsItsLeavingNeedHoldsNothingUp() throws Exception {
        start("backplane.swap.drain", FOREVER, "backplane.probe.timeout", FOREVER);
        Pause loading = new Pause();
        Script.ON_OPEN.put("top", context -> {
            loading.run();
            context.dependency("base").implementation(Calculator.class).libraryId();
        });
        Bundle base = available(base(), library(1));
        install(needing("top", "base"));
        loading.awaitReached();
        Background<?> stop = Background.run(base::stop).waiting();

        loading.release();

        stop.result();
        assertThat(Script.CLOSED).containsExactly("top", "base");
    }

    @Test
    void callsFailOverWhileADependentDrains() throws Exception {
        start("backplane.swap.drain", FOREVER);
        available(Declaration.of("base"));
        available(inJava("fallback"));
        available(withLibrary("top").withRanking(1).withNeeds("base"), library(1));
        Pause pause = new Pause();
        Background.run(() -> calculator.failAfter(pause));
        pause.awaitReached();

        Background<?> disable = Background.run(() -> resolver.disable("base")).waiting();

        assertThat(calculator.backend()).isEqualTo("fallback");
        pause.release();
        disable.result();
    }

    @Test
    void aFailureToFollowASwapIsShown() throws Exception {
        start();
        Script.ON_OPEN.put(
                "top",
                context ->
                        assertThat(context.dependency("base").version().major()).isEqualTo(1));
        install(base(), library(1));
        available(needing("top", "base"));

        resolver.swap("base", library(2));

        awaitEvent(event -> event instanceof BackendEvent.StateChanged(String name, State state, List<Finding> findings)
                && name.equals("top")
                && state == State.AVAILABLE
                && !findings.isEmpty());
        assertFinding(resolver.awaitBackend("top").findings(), Finding.Code.CHECK_FAILED, "top");
    }

    @Test
    void aCycleIsAFindingAndNoHang() throws Exception {
        start();
        install(needing("hen", "egg"));
        install(needing("egg", "hen"));
        install(needing("farm", "hen"));

        assertFinding(resolver.awaitBackend("hen").findings(), Finding.Code.BACKEND_MISSING, "needs itself");
        assertThat(resolver.awaitBackends()).extracting(BackendStatus::state).containsOnly(State.UNAVAILABLE);
    }
}
