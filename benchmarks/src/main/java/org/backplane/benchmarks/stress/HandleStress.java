package org.backplane.benchmarks.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.LiveObject;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A live object's close against its use, through a generated handle. The result is all that happened, in order. */
public class HandleStress {
    @LiveObject
    interface Resource extends AutoCloseable {
        void use();

        @Override
        void close();
    }

    private static final int LONGEST_USE_NANOS = 1000;

    final Race race = new Race();
    final Queue<String> events = new ConcurrentLinkedQueue<>();
    final Handle<AutoCloseable> generation = Handle.root("stress", new Gate(), () -> events.add("unloaded"));

    static Resource make(Handle<?> generation, Queue<String> events) {
        return generation.own(Resource.class, _ -> new Resource() {
            @Override
            public void use() {
                Race.spinUpTo(LONGEST_USE_NANOS);
                events.add("used");
            }

            @Override
            public void close() {
                events.add("freed");
            }
        });
    }

    void use(Resource resource) {
        try {
            resource.use();
        } catch (IllegalStateException _) {
            // The events show the refusal.
        } catch (RuntimeException e) {
            // An actor that threw would leave the other waiting for it in the next race.
            events.add(e.getClass().getSimpleName());
        }
    }

    /** One thread calls an object while another closes it. */
    @JCStressTest
    @Outcome(id = "used freed", expect = ACCEPTABLE, desc = "The release waited for the call")
    @Outcome(id = "freed", expect = ACCEPTABLE, desc = "The call was refused")
    @Outcome(expect = FORBIDDEN, desc = "Freed under the call, twice or never")
    @State
    public static class CloseAgainstCall extends HandleStress {
        private final Resource resource = make(generation, events);

        @Actor
        public void caller() {
            race.start();
            use(resource);
        }

        @Actor
        public void closer() {
            race.start();
            resource.close();
        }

        @Arbiter
        public void judge(L_Result result) {
            result.r1 = String.join(" ", events);
        }
    }

    /** The same, when the caller has used the object so often that it keeps its own count. */
    @JCStressTest
    @Outcome(id = "used freed", expect = ACCEPTABLE, desc = "The release waited for the call")
    @Outcome(id = "freed", expect = ACCEPTABLE, desc = "The call was refused")
    @Outcome(expect = FORBIDDEN, desc = "Freed under the call, twice or never")
    @State
    public static class CloseAgainstBias extends HandleStress {
        private static final int USES_THAT_BIAS = 200;

        private final Resource resource = make(generation, events);

        @Actor
        public void caller() {
            for (int use = 0; use < USES_THAT_BIAS; use++) {
                Hold.unsafeOn(resource, Object.class).close();
            }
            race.startBehindStores();
            use(resource);
        }

        @Actor
        public void closer() {
            race.start();
            resource.close();
        }

        @Arbiter
        public void judge(L_Result result) {
            result.r1 = String.join(" ", events);
        }
    }

    /** One thread makes an object while another retires its generation. */
    @JCStressTest
    @Outcome(id = "freed unloaded", expect = ACCEPTABLE, desc = "The object ended before its library")
    @Outcome(id = "unloaded", expect = ACCEPTABLE, desc = "No object was made")
    @Outcome(expect = FORBIDDEN, desc = "The object outlived its library, or one of them ended twice or never")
    @State
    public static class RetireAgainstMake extends HandleStress {
        /** Keeps the collector from closing what the retirement has missed. */
        @Nullable
        Resource made;

        @Actor
        public void maker() {
            race.start();
            try {
                made = make(generation, events);
            } catch (BackendRetiredException _) {
                // The events show the refusal.
            } catch (RuntimeException e) {
                events.add(e.getClass().getSimpleName());
            }
        }

        @Actor
        public void retirer() {
            race.start();
            generation.retire("it was stopped");
        }

        @Arbiter
        public void judge(L_Result result) {
            result.r1 = String.join(" ", events);
        }
    }
}
