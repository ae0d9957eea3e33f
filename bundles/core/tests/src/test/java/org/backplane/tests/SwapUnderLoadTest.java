package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.ByteArrayInputStream;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendService;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.Script;
import org.backplane.spi.Declaration;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.AllServiceListener;
import org.osgi.framework.Bundle;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.wiring.BundleWiring;

@Tag("optimised")
class SwapUnderLoadTest extends InFramework {
    private static final int ROUNDS = 200;

    private Load load() {
        return new Load(3, () -> {
            int value = ThreadLocalRandom.current().nextInt(1000);
            for (int i = 0; i < 100; i++) {
                assertThat(calculator.add(value, i)).isEqualTo(value + i);
            }
            if (value < 20 && !calculator.backend().equals("fallback") && !withFallback) {
                assertThat(calculator.applyAndAddId(x -> calculator.add(x, x), value) - 2 * value)
                        .isBetween(1, 3);
            }
        });
    }

    private boolean withFallback;

    @Test
    void twoHundredLibrarySwapsFailNoCallAndLeakNoMapping() throws Exception {
        List<Path> pool = List.of(library(1), library(2), library(3));
        start("backplane.calc.library", pool.getFirst().toString());
        available(withLibrary("calc"));

        try (Load load = load()) {
            for (int swap = 1; swap <= ROUNDS; swap++) {
                resolver.swap("calc", pool.get(swap % 3));
                assertThat(calculator.libraryId()).isEqualTo(swap % 3 + 1);
                load.awaitCalls(6);
            }
        }

        for (int ended = 0; ended < ROUNDS; ended++) {
            awaitEvent(event -> event instanceof BackendEvent.GenerationChanged changed
                    && changed.generation().state().compareTo(GenerationStatus.State.UNLOADED) >= 0);
        }
        assertThat(mapped(LIBRARY)).containsExactly(pool.get(ROUNDS % 3).toString());
        assertThat(generations("calc")).hasSizeLessThan(20).doesNotContain(GenerationStatus.State.DRAINING);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoHundredBundleUpdatesFailNoCallAndLeakNoMappingOrClassLoader(boolean fallback) throws Exception {
        withFallback = fallback;
        start("backplane.swap.grace", FOREVER);
        Set<Thread> keptThreads = keepThreadsOf("calc");
        Declaration declaration = withLibrary("calc").withRanking(1);
        List<byte[]> jars = List.of(jar("calc", declaration, library(1)), jar("calc", declaration, library(2)));
        Bundle bundle = container.start(jars.getFirst());
        if (fallback) {
            available(inJava("fallback"));
        }
        ReferenceQueue<ClassLoader> collected = new ReferenceQueue<>();
        Set<Object> loaders = new HashSet<>();
        List<Object> keptByConsumers = new ArrayList<>();

        try (Load load = load()) {
            for (int update = 1; update <= ROUNDS; update++) {
                keptByConsumers.add(calculator.newCounter("kept"));
                keptByConsumers.add(container.service(BackendService.class, "(backplane.name=calc)"));
                loaders.add(new WeakReference<>(bundle.adapt(BundleWiring.class).getClassLoader(), collected));
                bundle.update(new ByteArrayInputStream(jars.get(update % 2)));
                assertThat(calculator.libraryId()).isEqualTo(update % 2 + 1);
                load.awaitCalls(6);
            }
            // While the threads that called the old classes are still alive.
            load.rest();
            for (int attempt = 0; attempt < 150 && !loaders.isEmpty(); attempt++) {
                System.gc();
                for (Object gone; (gone = collected.remove(100)) != null; ) {
                    loaders.remove(gone);
                }
            }
        }

        assertThat(loaders).as("class loaders that were not collected").isEmpty();
        assertThat(keptByConsumers).hasSize(2 * ROUNDS);
        assertThat(keptThreads).hasSizeGreaterThanOrEqualTo(3 * ROUNDS);
        assertThat(mapped(LIBRARY)).hasSize(1);
        try (Stream<Path> copies = Files.list(folder.resolve("cache/copies"))) {
            assertThat(copies).hasSize(1);
        }
    }

    /**
     * Keeps each thread that opens, publishes or unloads the backend, as Felix does now and then with one that has lost a
     * race to define a class.
     */
    private Set<Thread> keepThreadsOf(String backend) throws InvalidSyntaxException {
        Set<Thread> kept = ConcurrentHashMap.newKeySet();
        Script.ON_OPEN.put(backend, context -> {
            kept.add(Thread.currentThread());
            context.onClose(() -> kept.add(Thread.currentThread()));
        });
        AllServiceListener publishers = _ -> kept.add(Thread.currentThread());
        container.context().addServiceListener(publishers, "(backplane.name=" + backend + ")");
        return kept;
    }
}
