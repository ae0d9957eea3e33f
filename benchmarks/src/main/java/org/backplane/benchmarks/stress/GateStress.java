package org.backplane.benchmarks.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE_INTERESTING;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Route;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/**
 * A call against the closing of its gate, for each place that a mark can go to. A call that gets in stays until the
 * closer has looked. The result is whether it got in, and whether the closer found the gate idle.
 */
@Outcome(id = "true, false", expect = ACCEPTABLE, desc = "The closer saw the call")
@Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The call saw the closing")
@Outcome(id = "false, false", expect = ACCEPTABLE_INTERESTING, desc = "Each saw the other")
@Outcome(id = "true, true", expect = FORBIDDEN, desc = "The library would be unmapped under the call")
public class GateStress {
    private static final Gate OUTER = new Gate();
    /** Enough outer calls to take the thread's home slot and every slot that it may borrow. */
    private static final int ALL_SLOTS = 17;

    final Gate gate = new Gate();
    final Race race = new Race();

    /** Calls from inside a number of other calls. */
    boolean call(int depth) {
        if (depth > 0) {
            int outer = OUTER.tryEnter();
            boolean entered = call(depth - 1);
            OUTER.exit(outer);
            return entered;
        }
        race.startBehindStores();
        int ticket = gate.tryEnter();
        race.finish();
        if (ticket != Gate.REFUSED) {
            gate.exit(ticket);
        }
        return ticket != Gate.REFUSED;
    }

    boolean closeAndLook() {
        race.start();
        boolean idle = close(Duration.ZERO);
        race.finish();
        return idle;
    }

    boolean close(Duration limit) {
        gate.close();
        try {
            return gate.awaitIdle(limit);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A platform thread's outermost call, whose mark has no fence. */
    @JCStressTest
    @State
    public static class HomeSlot extends GateStress {
        @Actor
        public void caller(ZZ_Result result) {
            result.r1 = call(0);
        }

        @Actor
        public void closer(ZZ_Result result) {
            result.r2 = closeAndLook();
        }
    }

    /** A nested call, which goes the way of a virtual thread's. */
    @JCStressTest
    @State
    public static class BorrowedSlot extends GateStress {
        @Actor
        public void caller(ZZ_Result result) {
            result.r1 = call(1);
        }

        @Actor
        public void closer(ZZ_Result result) {
            result.r2 = closeAndLook();
        }
    }

    /** A call that finds no slot. */
    @JCStressTest
    @State
    public static class Overflow extends GateStress {
        @Actor
        public void caller(ZZ_Result result) {
            result.r1 = call(ALL_SLOTS);
        }

        @Actor
        public void closer(ZZ_Result result) {
            result.r2 = closeAndLook();
        }
    }

    /** The way of generated forwarders and kernel calls, which read their route and never the gate. */
    @JCStressTest
    @State
    public static class FastPath extends GateStress {
        private static final class Leaving extends Route {
            Leaving(Destination first) {
                direct(first);
            }

            void leave() {
                direct(Destination.NONE);
            }

            @Override
            public Destination await() {
                return destination();
            }
        }

        private final Destination old = new Destination(gate, "the old library");
        private final Leaving route = new Leaving(old);

        @Override
        boolean close(Duration limit) {
            route.leave();
            return super.close(limit);
        }

        @Actor
        public void caller(ZZ_Result result) {
            OUTER.exit(OUTER.tryEnter()); // A thread gets its home slot in its first call.
            long thread = Thread.currentThread().threadId();
            race.startBehindStores();
            boolean entered = route.tryEnterAtHome(old, thread);
            race.finish();
            if (entered) {
                Route.exitAtHome(thread);
            }
            result.r1 = entered;
        }

        @Actor
        public void closer(ZZ_Result result) {
            result.r2 = closeAndLook();
        }
    }

    /** A whole swap: the closer waits, and then must see the last thing that the call did. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The call had ended")
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "The call was refused")
    @Outcome(expect = FORBIDDEN, desc = "The drain ended before the call")
    @State
    public static class Drain {
        /** About as long as the closer takes to look, so that it sometimes has to wait. */
        private static final int LONGEST_CALL_NANOS = 10_000;

        private final GateStress guard = new GateStress();
        private boolean ended;

        @Actor
        public void caller(ZZ_Result result) {
            guard.race.startBehindStores();
            int ticket = guard.gate.tryEnter();
            if (ticket != Gate.REFUSED) {
                Race.spinUpTo(LONGEST_CALL_NANOS);
                ended = true;
                guard.gate.exit(ticket);
                result.r1 = true;
            }
        }

        @Actor
        public void closer(ZZ_Result result) {
            guard.race.start();
            result.r2 = guard.close(ChronoUnit.FOREVER.getDuration()) && ended;
        }
    }
}
