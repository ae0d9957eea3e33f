package org.backplane.benchmarks.module;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.backplane.module.DataType;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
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
public class ModuleBenchmark {
    static Path library() {
        return Path.of(requireNonNull(System.getProperty("bench.kernel"), "run scripts/bench-modules"));
    }

    interface Kernels {
        void add(Tensor a, Tensor b, Tensor c);
    }

    /** The module in a running framework. */
    @State(Scope.Thread)
    @SuppressWarnings("NullAway.Init")
    public static class Loaded {
        final Tensor a = Tensor.copyOf(new float[] {20});
        final Tensor b = Tensor.copyOf(new float[] {22});
        final Tensor c = Tensor.allocate(DataType.FLOAT32, 1);
        Kernels kernels;
        KernelFunction add;
        private Container container;

        @Setup
        public void start() throws BundleException {
            container = new Container(library().resolveSibling("module-framework"), Map.of(), Modules.class);
            container.built("backplane-module-api");
            container.built("backplane-module-tvm-ffi");
            Modules modules = container.service(Modules.class);
            modules.load("bench", library());
            KernelModule module = modules.module("bench");
            kernels = module.bind(Kernels.class);
            add = module.function("add");
        }

        @TearDown
        public void stop() throws BundleException {
            container.close();
            requireSum(c.toFloats()[0]);
        }
    }

    /** The floor: a constant handle and reused buffers, with no check of any lifetime. */
    @State(Scope.Thread)
    @SuppressWarnings("restricted")
    public static class ByHand {
        private static final int TENSOR_POINTER = 7;
        private static final MethodHandle ADD = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup(library(), Arena.global())
                                .find("__tvm_ffi_add")
                                .orElseThrow(),
                        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS, JAVA_INT, ADDRESS));

        final MemorySegment data = Arena.global().allocateFrom(JAVA_FLOAT, 20, 22, 0);
        final MemorySegment arguments = Arena.global().allocate(JAVA_LONG, 6);
        final MemorySegment result = Arena.global().allocate(JAVA_LONG, 2);
        final long a = tensor(0);
        final long b = tensor(1);
        final long c = tensor(2);

        private long tensor(int index) {
            MemorySegment tensor = Arena.global().allocate(JAVA_LONG, 6);
            tensor.set(JAVA_LONG, 0, data.address() + (long) Float.BYTES * index);
            return tensor.address();
        }

        void put(int index, long tensor) {
            arguments.set(JAVA_LONG, 16L * index, TENSOR_POINTER);
            arguments.set(JAVA_LONG, 16L * index + 8, tensor);
        }

        @TearDown
        public void check() {
            requireSum(data.getAtIndex(JAVA_FLOAT, 2));
        }
    }

    private static void requireSum(float sum) {
        if (sum != 42) {
            throw new IllegalStateException("the kernel gave " + sum);
        }
    }

    @Benchmark
    public void typed(Loaded state) {
        state.kernels.add(state.a, state.b, state.c);
    }

    @Benchmark
    public @Nullable Object dynamic(Loaded state) {
        return state.add.call(state.a, state.b, state.c);
    }

    @Benchmark
    public int rawFfm(ByHand state) throws Throwable {
        state.put(0, state.a);
        state.put(1, state.b);
        state.put(2, state.c);
        state.result.set(JAVA_LONG, 0, 0);
        return (int) ByHand.ADD.invokeExact(0L, state.arguments, 3, state.result);
    }
}
