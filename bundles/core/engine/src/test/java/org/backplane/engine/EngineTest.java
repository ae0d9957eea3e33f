package org.backplane.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.api.BackendListener;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.GenerationStatus;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.Provider;
import org.backplane.engine.load.PrivateCopies;
import org.backplane.engine.platform.PortableSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.Threads;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives the engine through seeded operations with no framework, and compares it with a model. */
class EngineTest {
    private static final int STEPS = 60;

    /** A backend in Java, with what the test knows of it. */
    private static final class Subject implements BackendProvider {
        final Provider provider;
        final FakeBundle bundle;
        final AtomicInteger open = new AtomicInteger();
        volatile boolean broken;
        boolean declared;
        boolean disabled;

        Subject(long id, Declaration declaration) {
            bundle = new FakeBundle(id);
            provider = new Provider(this, declaration, bundle);
        }

        @Override
        public Declaration declare() {
            return provider.declaration();
        }

        @Override
        public void open(BackendContext context) {
            open.incrementAndGet();
            context.onClose(open::decrementAndGet);
            context.setting("mode");
            if (broken) {
                throw new BackplaneException("it is broken");
            }
        }
    }

    private final Engine engine = new Engine(
            new Container() {
                @Override
                public LibraryCopies copiesForBackends(PrivateCopies copies) {
                    return (LibraryCopies) Proxy.newProxyInstance(
                            getClass().getClassLoader(), new Class<?>[] {LibraryCopies.class}, (_, _, _) -> null);
                }

                @Override
                public List<BackendListener> current() {
                    return List.of();
                }

                @Override
                public void write(List<BackendBundle> bundles, Path jar) {
                    throw new AssertionError("a backend in Java has no probe");
                }
            },
            new PortableSystem(),
            null,
            new Settings(_ -> null, _ -> null),
            this::startThread);
    private final List<Subject> subjects = List.of(
            new Subject(1, Declaration.of("base")),
            new Subject(2, Declaration.of("middle").withNeeds("base")),
            new Subject(3, Declaration.of("top").withNeeds("middle", "base")));

    private volatile boolean outOfThreads;

    private void startThread(String name, Runnable task) {
        if (outOfThreads) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        Threads.start(name, task);
    }

    @BeforeEach
    void silenceTheExpectedWarnings() {
        java.util.logging.Logger.getLogger("").setLevel(java.util.logging.Level.SEVERE);
    }

    @Test
    void aLoadThatGetsNoThreadFailsWithAFindingAndCanBeTriedAgain() {
        outOfThreads = true;
        engine.declare(subjects.getFirst().provider);

        assertThat(engine.awaitBackend("base").findings())
                .singleElement()
                .asString()
                .contains("no thread could be started");
        outOfThreads = false;
        assertThat(engine.reload("base").state()).isEqualTo(State.AVAILABLE);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void afterAnyOperationsWhatCanServeDoesAndNothingStaysRegistered(long seed) {
        Random random = new Random(seed);
        for (int step = 0; step < STEPS; step++) {
            operate(subjects.get(random.nextInt(subjects.size())), random);
            // Most operations meet the loads that earlier ones have started.
            if (random.nextInt(4) == 0) {
                checkSettledStates();
            }
        }

        subjects.forEach(subject -> subject.broken = false);
        for (Subject subject : subjects) {
            if (!subject.declared) {
                engine.declare(subject.provider);
            }
            engine.enable(subject.provider.name());
            assertThat(engine.reload(subject.provider.name()).state()).isEqualTo(State.AVAILABLE);
            assertThat(subject.bundle.registered).hasValue(1);
        }

        engine.beginShutdown();
        subjects.forEach(subject -> engine.withdraw(subject.provider));
        assertThat(engine.finishShutdown()).isTrue();
        assertThat(subjects)
                .allSatisfy(subject -> assertThat(subject.bundle.registered).hasValue(0));
    }

    private void operate(Subject subject, Random random) {
        String name = subject.provider.name();
        if (!subject.declared) {
            subject.declared = true;
            engine.declare(subject.provider);
            return;
        }
        switch (random.nextInt(6)) {
            case 0 -> {
                subject.declared = false;
                engine.withdraw(subject.provider);
            }
            case 1 -> {
                subject.disabled = true;
                engine.disable(name);
            }
            case 2 -> {
                subject.disabled = false;
                engine.enable(name);
            }
            case 3 -> subject.broken = random.nextInt(3) == 0;
            case 4 -> engine.configure(Map.of("backplane." + name + ".mode", Long.toString(random.nextLong())));
            default -> reloadKeepsWhatServes(name);
        }
    }

    private void reloadKeepsWhatServes(String name) {
        boolean served = engine.awaitBackend(name).state() == State.AVAILABLE;
        try {
            assertThat(engine.reload(name).state()).isEqualTo(State.AVAILABLE);
        } catch (BackendUnavailableException refused) {
            assertThat(refused.findings()).isNotEmpty();
            assertThat(engine.awaitBackend(name).state() == State.AVAILABLE || !served)
                    .isTrue();
        }
    }

    private void checkSettledStates() {
        Map<String, BackendStatus> statuses = new HashMap<>();
        engine.awaitBackends().forEach(status -> statuses.put(status.name(), status));
        for (Subject subject : subjects) {
            BackendStatus status = statuses.get(subject.provider.name());
            assertThat(status != null).isEqualTo(subject.declared);
            if (status == null) {
                assertThat(subject.bundle.registered).hasValue(0);
                continue;
            }
            assertThat(status.state() == State.DISABLED).isEqualTo(subject.disabled);
            assertThat(status.generations())
                    .filteredOn(each -> each.state() == GenerationStatus.State.SERVING)
                    .hasSize(status.state() == State.AVAILABLE ? 1 : 0);
            if (status.state() == State.AVAILABLE) {
                assertThat(subject.open).hasPositiveValue();
                assertThat(subject.declare().needs())
                        .allMatch(need -> statuses.get(need).state() == State.AVAILABLE);
            } else {
                assertThat(subject.bundle.registered).hasValue(0);
                assertThat(status.state() == State.STARTING
                                || !status.findings().isEmpty())
                        .isTrue();
            }
        }
    }
}
