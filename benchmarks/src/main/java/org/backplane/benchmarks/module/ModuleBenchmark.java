package org.backplane.benchmarks.module;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.backplane.benchmarks.Adders;
import org.backplane.module.Modules;
import org.backplane.testkit.Container;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.osgi.framework.BundleException;

/** One kernel on three tensors of one element. Backplane's calls go through a handle that follows swaps. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 6, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(3)
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class ModuleBenchmark {
    private Container container;
    private LoadedKernels kernels;

    @Setup
    public void start() throws Exception {
        container = new Container(Adders.RUN.resolve("module-framework"), Map.of(), Modules.class);
        kernels = new LoadedKernels(container);
    }

    @TearDown
    public void stop() throws BundleException {
        container.close();
    }

    @Benchmark
    public void typed() {
        kernels.typed.add(kernels.a, kernels.b, kernels.c);
    }

    @Benchmark
    public @Nullable Object dynamic() {
        return kernels.dynamic.call(kernels.a, kernels.b, kernels.c);
    }

    @Benchmark
    public int rawFfm() throws Throwable {
        return ByHand.add();
    }
}
