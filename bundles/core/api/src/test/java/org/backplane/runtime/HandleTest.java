package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A handle's count, while it is biased to one thread and others close it. */
class HandleTest {
    private final AtomicInteger inside = new AtomicInteger();
    private final List<Integer> insideAtClose = new CopyOnWriteArrayList<>();

    private Handle<AutoCloseable> biasedToThisThread() {
        Handle<AutoCloseable> handle = Handle.root("calc", new Gate(), () -> insideAtClose.add(inside.getOpaque()));
        for (int use = 0; use < Handle.USES_BEFORE_BIAS; use++) {
            handle.enter();
            handle.exit();
        }
        return handle;
    }

    private static void elsewhere(Runnable action) {
        CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
    }

    @Test
    void aCloseFromAnotherThreadWaitsForTheCallAndRefusesTheNext() {
        Handle<AutoCloseable> handle = biasedToThisThread();
        handle.enter();

        elsewhere(handle::close);

        assertThatThrownBy(handle::enter).hasMessageContaining("is closed");
        assertThat(insideAtClose).isEmpty();
        handle.exit();
        assertThat(insideAtClose).hasSize(1);
    }

    @Test
    void anyNumberOfHoldsCanBeGivenUpByTheOtherSide() {
        Handle<AutoCloseable> handle = biasedToThisThread();
        int holds = 1 << 20;
        Runnable take = () -> IntStream.range(0, holds).forEach(_ -> handle.hold());
        Runnable giveUp = () -> IntStream.range(0, holds).forEach(_ -> handle.exit());

        for (int round = 0; round < 3; round++) {
            take.run();
            elsewhere(giveUp);
        }
        for (int round = 0; round < 3; round++) {
            elsewhere(take);
            giveUp.run();
        }

        assertThat(insideAtClose).isEmpty();
        handle.abandon();
        assertThat(insideAtClose).hasSize(1);
    }

    @Test
    void aCloseThatRacesWithCallsHappensOnceAndUnderNone() {
        int rounds = 300;
        try (ExecutorService closer = Executors.newSingleThreadExecutor()) {
            for (int round = 0; round < rounds; round++) {
                Handle<AutoCloseable> handle = biasedToThisThread();
                CompletableFuture<?> closed = CompletableFuture.runAsync(handle::close, closer);
                assertThatThrownBy(() -> {
                            while (true) {
                                handle.enter();
                                inside.setOpaque(1);
                                inside.setOpaque(0);
                                handle.exit();
                            }
                        })
                        .hasMessageContaining("is closed");
                closed.join();
            }
        }

        assertThat(insideAtClose).hasSize(rounds).containsOnly(0);
    }
}
