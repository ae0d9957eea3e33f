package org.backplane.benchmarks;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * The calls of {@link CallBenchmark} that have a goal and their rivals, taking turns every few hundred microseconds.
 *
 * <p>The reason is that of {@link Turns}, and JMH adds forks and threads. The counters are each contender's nanoseconds for as many calls.
 */
@Warmup(iterations = 6, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 10, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(2)
@State(Scope.Thread)
public class PairedCallBenchmark {
    private static final int CALLS = 10_000;

    private final CallBenchmark calls = new CallBenchmark();

    /** The time that each has taken in one iteration. */
    @AuxCounters(AuxCounters.Type.EVENTS)
    @State(Scope.Thread)
    public static class Nanos {
        public long backplane;
        public long rawFfm;
        public long backplaneLeaf;
        public long jni;
    }

    @Benchmark
    public void fresh(RunningFramework framework, Nanos nanos, Blackhole sink) throws Throwable {
        takeTurns(framework, nanos, sink);
    }

    @Benchmark
    public void updated(RunningFramework.Updated framework, Nanos nanos, Blackhole sink) throws Throwable {
        takeTurns(framework, nanos, sink);
    }

    private void takeTurns(RunningFramework framework, Nanos nanos, Blackhole sink) throws Throwable {
        nanos.backplane += backplane(framework, sink);
        nanos.rawFfm += rawFfm(sink);
        nanos.backplaneLeaf += backplaneLeaf(framework, sink);
        nanos.jni += jni(sink);
    }

    // A loop for each, so that no call site sees two contenders.

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private long backplane(RunningFramework framework, Blackhole sink) {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            sink.consume(calls.backplane(framework));
        }
        return System.nanoTime() - start;
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private long rawFfm(Blackhole sink) throws Throwable {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            sink.consume(calls.rawFfm());
        }
        return System.nanoTime() - start;
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private long backplaneLeaf(RunningFramework framework, Blackhole sink) {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            sink.consume(calls.backplaneLeaf(framework));
        }
        return System.nanoTime() - start;
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private long jni(Blackhole sink) {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            sink.consume(calls.jni());
        }
        return System.nanoTime() - start;
    }
}
