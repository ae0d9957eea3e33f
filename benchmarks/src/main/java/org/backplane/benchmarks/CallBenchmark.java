package org.backplane.benchmarks;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The cost of one call of {@code int add(int, int)}. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 10, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Fork(3)
@State(Scope.Thread)
public class CallBenchmark {
    int a = 20;
    int b = 22;

    @Benchmark
    public int backplane(RunningFramework framework) {
        return framework.adder.add(a, b);
    }

    @Benchmark
    public int backplaneLeaf(RunningFramework framework) {
        return framework.adder.addLeaf(a, b);
    }

    /** Goes to a backend that was asked for by name, which is no constant to the JIT compiler. */
    @Benchmark
    public int backplaneAnother(RunningFramework framework) {
        return framework.another.add(a, b);
    }

    @Benchmark
    public void makeAndClose(RunningFramework framework) {
        framework.adder.newToken().close();
    }

    @Benchmark
    public int backplaneUpdated(RunningFramework.Updated framework) {
        return framework.adder.add(a, b);
    }

    @Benchmark
    public int backplaneLeafUpdated(RunningFramework.Updated framework) {
        return framework.adder.addLeaf(a, b);
    }

    @Benchmark
    public int rawFfm() throws Throwable {
        return (int) Rivals.RawFfm.ADD.invokeExact(a, b);
    }

    @Benchmark
    public int rawFfmLeaf() throws Throwable {
        return (int) Rivals.RawFfm.ADD_LEAF.invokeExact(a, b);
    }

    @Benchmark
    public int sharedArenaFfm() throws Throwable {
        return (int) Rivals.SharedArenaFfm.ADD.invokeExact(a, b);
    }

    @Benchmark
    public int jni() {
        return Rivals.Jni.add(a, b);
    }

    @Benchmark
    public int jna() {
        return Rivals.Jna.add(a, b);
    }

    @Benchmark
    public int jnr() {
        return Rivals.Jnr.INSTANCE.add(a, b);
    }
}
