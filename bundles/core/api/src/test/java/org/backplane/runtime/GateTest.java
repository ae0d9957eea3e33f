package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GateTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final Gate gate = new Gate();

    private static Thread.Builder threads(boolean virtual) {
        return virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    }

    /** Starts threads that stay inside the gate until the latch opens. */
    private static void hold(Gate gate, int threads, boolean virtual, CountDownLatch leave)
            throws InterruptedException {
        CountDownLatch inside = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            threads(virtual).start(() -> {
                gate.exit(gate.tryEnter()); // A platform thread's second call is the first from its home slot.
                int ticket = gate.tryEnter();
                inside.countDown();
                try {
                    leave.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                } finally {
                    gate.exit(ticket);
                }
            });
        }
        inside.await();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isBusyUntilTheCallInsideLeaves(boolean virtual) throws Exception {
        CountDownLatch leave = new CountDownLatch(1);
        hold(gate, 1, virtual, leave);
        gate.close();

        assertThat(gate.tryEnter()).isEqualTo(Gate.REFUSED);
        assertThat(gate.awaitIdle(Duration.ZERO)).isFalse();
        leave.countDown();
        assertThat(gate.awaitIdle(LONG)).isTrue();
    }

    @Test
    void aCallBlockedInOneGateDelaysNoOther() throws Exception {
        CountDownLatch leave = new CountDownLatch(1);
        hold(new Gate(), 1, false, leave);
        gate.close();

        assertThat(gate.awaitIdle(Duration.ZERO)).isTrue();
        leave.countDown();
    }

    @Test
    void seesACallThatFoundEverySlotTaken() throws Exception {
        CountDownLatch crowdLeaves = new CountDownLatch(1);
        CountDownLatch lastLeaves = new CountDownLatch(1);
        Gate crowded = new Gate();
        hold(crowded, 5000, true, crowdLeaves);
        hold(gate, 1, true, lastLeaves);
        crowded.close();
        crowdLeaves.countDown();
        assertThat(crowded.awaitIdle(LONG)).isTrue();
        gate.close();

        assertThat(gate.awaitIdle(Duration.ZERO)).isFalse();
        lastLeaves.countDown();
        assertThat(gate.awaitIdle(LONG)).isTrue();
    }

    @Test
    void admitsNestedCallsOfAnyDepthAfterClosing() throws Exception {
        Deque<Integer> tickets = new ArrayDeque<>(List.of(gate.tryEnter()));
        gate.close();
        for (int depth = 0; depth < 100; depth++) {
            tickets.push(gate.tryEnter());
        }

        assertThat(tickets).doesNotContain(Gate.REFUSED);
        while (!tickets.isEmpty()) {
            assertThat(gate.awaitIdle(Duration.ZERO)).isFalse();
            gate.exit(tickets.pop());
        }
        assertThat(gate.awaitIdle(Duration.ZERO)).isTrue();
        assertThat(gate.tryEnter()).isEqualTo(Gate.REFUSED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noCallRunsInAGateThatWasFoundIdle(boolean virtual) throws Exception {
        record Library(AtomicBoolean used, AtomicBoolean freed) {
            boolean useAndFindFreed() {
                used.setOpaque(true);
                return freed.get();
            }
        }
        class TestRoute extends Route {
            Destination swap() {
                Destination old = destination();
                direct(new Destination(new Gate(), new Library(new AtomicBoolean(), new AtomicBoolean())));
                return old;
            }

            @Override
            public Destination await() {
                return destination();
            }
        }
        TestRoute route = new TestRoute();
        route.swap();
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger usesAfterFree = new AtomicInteger();
        Thread caller = threads(virtual).start(() -> {
            long thread = Thread.currentThread().threadId();
            // Both ways in, in turn, as a forwarder takes them.
            for (boolean hinted = false; !done.get(); hinted = !hinted) {
                Destination to = route.destination();
                Library library = (Library) to.implementation();
                int ticket;
                if (hinted && route.tryEnterAtHome(to, thread)) {
                    usesAfterFree.addAndGet(library.useAndFindFreed() ? 1 : 0);
                    Route.exitAtHome(thread);
                } else if ((ticket = to.gate().tryEnter()) != Gate.REFUSED) {
                    usesAfterFree.addAndGet(library.useAndFindFreed() ? 1 : 0);
                    to.gate().exit(ticket);
                }
            }
        });
        for (int swap = 0; swap < 5000; swap++) {
            Library library = (Library) route.destination().implementation();
            while (!library.used().get()) {
                Thread.yield();
            }
            Gate old = route.swap().gate();
            old.close();
            assertThat(old.awaitIdle(LONG)).isTrue();
            library.freed().set(true);
        }
        done.set(true);
        caller.join();

        assertThat(usesAfterFree).hasValue(0);
    }
}
