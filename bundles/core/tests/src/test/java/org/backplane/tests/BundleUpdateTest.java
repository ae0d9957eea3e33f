package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.RESIDENT;
import static org.backplane.api.GenerationStatus.State.SERVING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.fixture.Counter;
import org.backplane.fixture.Script;
import org.backplane.spi.CallThreads;
import org.backplane.testkit.Background;
import org.backplane.testkit.NamedPipe;
import org.backplane.testkit.Pause;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.FrameworkWiring;

class BundleUpdateTest extends InFramework {
    @Test
    void runningCallsFinishInsideTheStopAndNewOnesWaitPastTheGrace() throws Exception {
        start("backplane.swap.grace", "0", "backplane.swap.drain", FOREVER);
        Bundle bundle = available(withLibrary("calc"), library(1));
        container.start(jar("calc.next", withLibrary("calc"), library(2)));
        NamedPipe pipe = NamedPipe.in(folder);
        Background<Integer> running = Background.call(() -> calculator.readByte(pipe.path()));
        Background<?> stop;
        Background<Integer> next;

        try (OutputStream writer = pipe.awaitReader()) {
            stop = Background.run(bundle::stop).waiting();
            next = Background.call(calculator::libraryId).waiting();
            assertThat(bundle.getState()).isEqualTo(Bundle.STOPPING);
            writer.write(42);
        }

        stop.result();
        assertThat(running.result()).isEqualTo(42);
        assertThat(next.result()).isEqualTo(2);
        assertThat(generations("calc")).containsExactly(UNLOADED, SERVING);
    }

    @Test
    void aCallFailsWhenNoSuccessorComesWithinTheGrace() throws Exception {
        start("backplane.swap.grace", "100ms");
        available(inJava("calc")).stop();

        assertThatThrownBy(Background.call(calculator::backend)::result)
                .hasMessageContaining("the bundle of calc has stopped");
    }

    @Test
    void aWaitingCallGetsTheFindingsOfASuccessorThatFails() throws Exception {
        start("backplane.swap.grace", FOREVER);
        Bundle bundle = available(withLibrary("calc"), library(1));
        bundle.stop();
        Background<Integer> call = Background.call(calculator::libraryId).waiting();

        update(bundle, library(2, "-DWITHOUT_ADD"));
        bundle.start();

        assertThatThrownBy(call::result).hasMessageContaining("lacks add");
    }

    @Test
    void theWaitIsInterruptible() throws Exception {
        start("backplane.swap.grace", FOREVER);
        available(inJava("calc")).stop();
        Background<Boolean> call = Background.call(() -> {
                    assertThatThrownBy(calculator::backend).hasCauseInstanceOf(InterruptedException.class);
                    return Thread.interrupted();
                })
                .waiting();

        call.thread().interrupt();

        assertThat(call.result()).isTrue();
    }

    @Test
    void nothingWaitsOnTheStoppingThreadOrAfterAnUninstall() throws Exception {
        start("backplane.swap.grace", FOREVER);
        Bundle bundle = available(inJava("calc"));
        bundle.stop();
        assertThat(findingsOf(calculator::backend)).isNotEmpty();
        Background<String> call = Background.call(calculator::backend).waiting();

        bundle.uninstall();

        assertThatThrownBy(call::result).isInstanceOf(BackendUnavailableException.class);
    }

    @Test
    void nothingWaitsAfterADisableOrTheFrameworksStop() throws Exception {
        start("backplane.swap.grace", FOREVER);
        Bundle bundle = available(inJava("calc"));
        resolver.disable("calc");
        assertThatThrownBy(Background.call(calculator::backend)::result).hasMessageContaining("disabled");
        resolver.enable("calc");
        bundle.stop();
        Background<String> call = Background.call(calculator::backend).waiting();

        container.close();

        assertThatThrownBy(call::result).isInstanceOf(BackendUnavailableException.class);
    }

    @Test
    void anErrorPathFirstTakenAfterTheUpdateThrowsItsOwnError() throws Exception {
        start("backplane.swap.drain", "50ms");
        Bundle bundle = available(withLibrary("calc"), library(1));
        Pause pause = new Pause();
        Background<?> call = Background.run(() -> calculator.failAfter(pause));
        pause.awaitReached();

        update(bundle, library(2));
        CountDownLatch refreshed = new CountDownLatch(1);
        container
                .context()
                .getBundle()
                .adapt(FrameworkWiring.class)
                .refreshBundles(List.of(bundle), _ -> refreshed.countDown());
        refreshed.await();
        assertThat(calculator.libraryId()).isEqualTo(2);
        assertThat(generations("calc")).startsWith(RESIDENT);
        pause.release();

        assertThatThrownBy(call::result)
                .hasMessage("late failure in 1")
                .matches(error -> error.getClass().getSimpleName().equals("ImportedFailure"));
        awaitGeneration("calc", 1, UNLOADED);
    }

    @Test
    void aCallThatOutlastsTheDrainSurvivesTheFrameworksStop() throws Exception {
        start("backplane.swap.drain", "50ms");
        available(withLibrary("calc"), library(1));
        NamedPipe pipe = NamedPipe.in(folder);
        Background<Integer> blocked = Background.call(() -> calculator.readByte(pipe.path()));

        try (OutputStream writer = pipe.awaitReader()) {
            container.close();
            assertThat(mapped(folder.toRealPath().resolve("cache"))).hasSize(1);
            writer.write(42);
        }

        assertThat(blocked.result()).isEqualTo(42);
        assertThat(Script.CLOSED.take()).isEqualTo("calc");
    }

    @Test
    void aCallbackCanCallAgainWhileItsBundleDrains() throws Exception {
        start("backplane.swap.drain", FOREVER);
        Bundle bundle = available(withLibrary("calc"), library(1));
        Pause pause = new Pause();
        Background<Integer> call = Background.call(() -> calculator.applyAndAddId(
                value -> {
                    pause.run();
                    return calculator.add(value, 10);
                },
                100));
        pause.awaitReached();
        Background<?> stop = Background.run(bundle::stop).waiting();
        awaitGeneration("calc", 1, DRAINING);

        pause.release();

        assertThat(call.result()).isEqualTo(111);
        stop.result();
    }

    @Test
    void soCanACallbackInALiveObjectOrOnAWorkerThread() throws Exception {
        start("backplane.swap.drain", FOREVER);
        CompletableFuture<CallThreads> threads = new CompletableFuture<>();
        Script.ON_OPEN.put("calc", context -> threads.complete(context.threads(1, 0)));
        Bundle bundle = available(withLibrary("calc"), library(1));
        Counter counter = calculator.newCounter("counter");
        Pause pause = new Pause();
        AtomicInteger result = new AtomicInteger();
        Background<?> call =
                Background.run(() -> counter.run(() -> result.set(threads.join().call(() -> {
                    pause.run();
                    return calculator.add(1, 2);
                }))));
        pause.awaitReached();
        Background<?> stop = Background.run(bundle::stop).waiting();
        awaitGeneration("calc", 1, DRAINING);

        pause.release();

        call.result();
        stop.result();
        assertThat(result).hasValue(3);
    }

    @Test
    void aCallbackCanStopTheBundleThatCalledIt() throws Exception {
        start("backplane.swap.drain", FOREVER);
        Bundle bundle = available(withLibrary("calc"), library(1));

        int result = calculator.applyAndAddId(
                value -> {
                    assertThatCode(bundle::stop).doesNotThrowAnyException();
                    return value;
                },
                100);

        assertThat(result).isEqualTo(101);
        awaitGeneration("calc", 1, UNLOADED);
    }

    @Test
    void aBundleStopsAtOnceWhileItIsLoading() throws Exception {
        start("backplane.swap.drain", FOREVER);
        Pause loading = new Pause();
        Script.ON_OPEN.put("calc", _ -> loading.run());
        Bundle bundle = install(withLibrary("calc"), library(1));
        loading.awaitReached();

        bundle.stop();
        loading.release();

        assertThat(Script.CLOSED.take()).isEqualTo("calc");
        assertThat(resolver.backends()).isEmpty();
        assertThat(container.references(BackendService.class, null)).isEmpty();
    }
}
