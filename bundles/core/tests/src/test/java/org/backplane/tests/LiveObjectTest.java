package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.SERVING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;
import static org.backplane.tests.support.Outcomes.mapped;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.backplane.api.BackendRetiredException;
import org.backplane.fixture.Counter;
import org.backplane.fixture.Script;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.testkit.Pause;
import org.backplane.tests.support.LogLines;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

class LiveObjectTest extends InFramework {
    private Bundle bundle;

    @BeforeEach
    void startBackend() throws Exception {
        start("backplane.swap.drain", FOREVER);
        bundle = available(withLibrary("calc"), library(1));
    }

    @Test
    void keepsItsGenerationThroughASwapAndMakesChildrenThere() throws Exception {
        Counter counter = calculator.newCounter("parent");

        resolver.swap("calc", library(2));

        assertThat(calculator.libraryId()).isEqualTo(2);
        assertThat(counter.newChild("child").libraryId()).isEqualTo(1);
        assertThat(generations("calc")).containsExactly(DRAINING, SERVING);
        counter.close();
        awaitGeneration("calc", 1, UNLOADED);
        assertThat(Script.CLOSED).containsExactly("child in 1", "parent in 1", "calc");
    }

    @Test
    void aStopClosesTheObjectsOfEveryGenerationChildrenFirst() throws Exception {
        Counter old = calculator.newCounter("old");
        resolver.swap("calc", library(2));
        Counter parent = calculator.newCounter("parent");
        Counter child = parent.newChild("child");

        bundle.stop();

        assertThat(Script.CLOSED)
                .hasSize(5)
                .contains("old in 1")
                .containsSubsequence("child in 2", "parent in 2", "calc");
        for (Counter each : List.of(old, parent, child)) {
            assertThatThrownBy(each::libraryId)
                    .isInstanceOf(BackendRetiredException.class)
                    .hasMessageContaining("calc was stopped");
            each.close();
        }
        assertThat(mapped(LIBRARY)).isEmpty();
    }

    @Test
    void closeDuringACallTakesEffectWhenThatReturns() throws Exception {
        Counter parent = calculator.newCounter("parent");
        Counter child = parent.newChild("child");
        Pause pause = new Pause();
        Background<?> call = Background.run(() -> child.run(pause));
        pause.awaitReached();

        parent.close();
        parent.close();

        assertThatThrownBy(child::libraryId)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("Counter of calc is closed");
        assertThat(Script.CLOSED).isEmpty();
        pause.release();
        call.result();
        assertThat(Script.CLOSED).containsExactly("child in 1", "parent in 1");
    }

    @Test
    void aStopWaitsForACallOnAnObject() throws Exception {
        Counter counter = calculator.newCounter("busy");
        Pause pause = new Pause();
        Background.run(() -> counter.run(pause));
        pause.awaitReached();

        Background<?> stop = Background.run(bundle::stop).waiting();
        assertThat(mapped(LIBRARY)).isNotEmpty();
        pause.release();
        stop.result();

        assertThat(Script.CLOSED).containsExactly("busy in 1", "calc");
    }

    @Test
    void racingCallsAndClosesReleaseEachObjectOnce() throws Exception {
        AtomicInteger made = new AtomicInteger(1);
        AtomicReference<Counter> shared = new AtomicReference<>(calculator.newCounter("first"));
        try (Load load = new Load(3, () -> {
            try {
                shared.get().newChild("child");
                made.incrementAndGet();
            } catch (IllegalStateException closedMeanwhile) {
                // That is the race.
            }
            made.incrementAndGet();
            shared.getAndSet(calculator.newCounter("parent")).close();
        })) {
            load.awaitCalls(20_000);
        }
        bundle.stop();

        assertThat(Script.CLOSED).hasSize(made.get() + 1).endsWith("calc");
    }

    @Test
    void aForgottenObjectIsReportedAndReleasedWhenCollected() throws Exception {
        try (LogLines log = new LogLines()) {
            calculator.newCounter("forgotten");
            resolver.swap("calc", library(2));

            collectUntilClosed("forgotten in 1");

            assertThat(log.all().getFirst()).contains("Counter of calc was never closed");
        }
        awaitGeneration("calc", 1, UNLOADED);
        assertThat(Script.CLOSED).containsExactly("forgotten in 1", "calc");
    }

    @Test
    void anObjectThatOutlivesCollectionsWorksOnAndIsReleasedOnceForgotten() throws Exception {
        try (LogLines log = new LogLines();
                Counter parent = calculator.newCounter("parent")) {
            parent.newChild("first");
            AtomicReference<Counter> kept = new AtomicReference<>(parent.newChild("kept"));
            Counter closed = parent.newChild("closed");
            collectUntilClosed("first in 1");
            assertThat(kept.get().libraryId()).isEqualTo(1);
            closed.close();

            parent.newChild("later");
            collectUntilClosed("later in 1");
            kept.set(null);
            collectUntilClosed("kept in 1");

            assertThat(Script.CLOSED).containsExactly("first in 1", "closed in 1", "later in 1", "kept in 1");
            assertThat(log.all())
                    .filteredOn(line -> line.contains("never closed"))
                    .hasSize(3);
        }
    }

    private static void collectUntilClosed(String name) {
        while (!Script.CLOSED.contains(name)) {
            System.gc();
        }
    }
}
