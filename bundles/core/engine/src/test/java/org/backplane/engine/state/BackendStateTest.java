package org.backplane.engine.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.FakeBundle;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.Provider;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.BackendRegistration;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.platform.PortableSystem;
import org.backplane.engine.state.BackendState.Leaving;
import org.backplane.engine.state.BackendState.Report;
import org.backplane.engine.state.BackendState.Service;
import org.backplane.spi.Declaration;
import org.junit.jupiter.api.Test;

/** Properties of the transitions, over every state that seeded walks reach. */
class BackendStateTest {
    private static final Provider PROVIDER = new Provider(null, Declaration.of("calc"), new FakeBundle(1));
    private static final Report FAILURE =
            new Report(List.of(new Finding(Finding.Code.CHECK_FAILED, "it failed", "mend it")), List.of());
    private static final List<Thread> THREADS = List.of(new Thread(() -> {}), new Thread(() -> {}));
    private static final List<BackendState> REACHED = walk();

    private static LoadRequest load(LoadRequest.Cause cause, Optional<Path> file) {
        return new LoadRequest(
                1,
                PROVIDER,
                cause,
                false,
                file,
                file,
                Optional.empty(),
                List.of(),
                Map.of(),
                _ -> null,
                new CompletableFuture<>());
    }

    private static Service service() {
        GenerationInfo info = new GenerationInfo(
                "calc", new LibraryVersion("1"), Optional.empty(), Set.of(), new TreeMap<>(), List.of());
        GenerationResources resources = new GenerationResources("calc", new PortableSystem(), () -> Duration.ZERO);
        BackendGeneration generation = new BackendGeneration(1, PROVIDER, info, Map.of(), resources, List.of());
        return new Service(generation, new BackendRegistration(PROVIDER, generation, _ -> null), Report.NONE);
    }

    /** Returns the states that the engine can move to. */
    private static List<BackendState> successors(BackendState state) {
        List<BackendState> next = new ArrayList<>(List.of(state.reconfigure(), state.enable()));
        THREADS.forEach(thread -> next.add(state.beginLeaving(thread)));
        state.dueLoad(List.of()).ifPresent(cause -> next.add(state.startLoad(load(cause, Optional.empty()))));
        if (state.runningLoad().isPresent()) {
            next.addAll(List.of(
                    state.serve(service()), state.failLoad(FAILURE), state.serve(service()), state.failLoad(FAILURE)));
        } else if (state instanceof Leaving leaving) {
            next.removeIf(each -> each instanceof Leaving more && more.threads().size() > 2);
            next.add(state.stopServing());
            if (leaving.remaining().isEmpty()) {
                next.add(state.disable());
                leaving.threads().forEach(thread -> next.add(state.finishLeaving(thread)));
            }
        } else if (!state.isDisabled()) {
            next.add(state.startLoad(load(LoadRequest.Cause.OPERATOR, Optional.of(Path.of("libcalc.so")))));
        }
        return next;
    }

    private static List<BackendState> walk() {
        Random random = new Random(1);
        List<BackendState> reached = new ArrayList<>(List.of(BackendState.initial()));
        while (reached.size() < 5000) {
            List<BackendState> next = successors(reached.getLast());
            reached.add(next.get(random.nextInt(next.size())));
        }
        return reached;
    }

    private static Optional<BackendGeneration> serving(BackendState state) {
        return state.currentService().map(Service::generation);
    }

    private static List<BackendState> loading() {
        return REACHED.stream().filter(state -> state.runningLoad().isPresent()).toList();
    }

    @Test
    void theWalksReachEveryState() {
        assertThat(REACHED.stream().<Class<?>>map(Object::getClass).distinct())
                .containsExactlyInAnyOrder(BackendState.class.getPermittedSubclasses());
    }

    @Test
    void onlyANewGenerationOrLeavingEndsWhatServes() {
        for (BackendState state : REACHED) {
            assertThat(List.of(state.reconfigure(), state.enable(), state.beginLeaving(THREADS.getFirst())))
                    .allMatch(next -> serving(next).equals(serving(state)));
        }
        assertThat(loading()).allMatch(state -> serving(state.failLoad(FAILURE)).equals(serving(state)));
    }

    @Test
    void aChangeOfSettingsDuringALoadIsNeverLost() {
        for (BackendState state : loading()) {
            assertThat(List.of(
                            state.reconfigure().serve(service()),
                            state.reconfigure().failLoad(FAILURE)))
                    .allSatisfy(next -> assertThat(next.dueLoad(List.of())).hasValue(LoadRequest.Cause.SETTINGS));
        }
    }

    @Test
    void aFailedLoadIsNotRepeatedUntilSomethingChanges() {
        for (BackendState state : REACHED) {
            state.dueLoad(List.of()).ifPresent(cause -> {
                BackendState failed =
                        state.startLoad(load(cause, Optional.empty())).failLoad(FAILURE);
                assertThat(failed.latestReport()).isEqualTo(FAILURE);
                assertThat(failed.dueLoad(List.of())).isEmpty();
                assertThat(failed.dueLoad(List.of(service().generation()))).isPresent();
            });
        }
    }

    @Test
    void aRefusedFileOfAnOperatorLeavesTheReportAsItWas() {
        assertThat(loading())
                .filteredOn(state -> state.runningLoad().get().byOperator())
                .isNotEmpty()
                .allMatch(state -> state.failLoad(new Report(List.of(), null))
                        .latestReport()
                        .equals(state.latestReport()));
    }

    @Test
    void aDisabledBackendNeitherServesNorLoadsUntilItIsEnabled() {
        assertThat(REACHED).filteredOn(BackendState::isDisabled).isNotEmpty().allSatisfy(state -> {
            assertThat(serving(state)).isEmpty();
            assertThat(state.reconfigure().dueLoad(List.of())).isEmpty();
            assertThat(state.beginLeaving(THREADS.getFirst())
                            .finishLeaving(THREADS.getFirst())
                            .isDisabled())
                    .isTrue();
            assertThat(state.enable().isDisabled()).isFalse();
        });
    }

    @Test
    void aLoadThatLeavingHasDroppedCannotComeIntoService() {
        for (BackendState state : loading()) {
            assertThatThrownBy(() -> state.beginLeaving(THREADS.getFirst()).serve(service()))
                    .hasMessage("a backend cannot put a generation into service in the state Leaving");
        }
    }
}
