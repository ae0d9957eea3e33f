package org.backplane.benchmarks.scale;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import org.backplane.benchmarks.Adders;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.adder.Adder;
import org.backplane.benchmarks.module.ByHand;
import org.backplane.benchmarks.module.LoadedKernels;
import org.backplane.module.Modules;
import org.backplane.testkit.Container;
import org.jspecify.annotations.Nullable;

/**
 * Starts a million virtual threads, a thousand at a time. Each makes a few calls to a backend and to a kernel, and as
 * many by hand for a yardstick, and ends. Its first calls count too, so anything that is set up for each thread shows.
 */
public final class ManyThreads {
    private static final List<Integer> COUNTS = List.of(10_000, 100_000, 1_000_000);
    private static final int BATCH = 1000;
    private static final int CALLS = 20;
    private static final int WARM_UP_RUNS = 500_000;

    /** Nanoseconds: of one call for the first three, and of a thread's whole life. */
    private record Batch(double backend, double kernel, double byHand, double thread) {}

    private final Adder adder;
    private final LoadedKernels kernels;
    private final LongAdder backendNanos = new LongAdder();
    private final LongAdder kernelNanos = new LongAdder();
    private final LongAdder byHandNanos = new LongAdder();

    private ManyThreads(Adder adder, LoadedKernels kernels) {
        this.adder = adder;
        this.kernels = kernels;
    }

    public static void main(String[] arguments) throws Exception {
        Adders.compile(Adders.LIBRARY);
        LoadedKernels.compile(LoadedKernels.LIBRARY);
        try (Container container =
                new Container(Adders.RUN.resolve("scale-framework"), Map.of(), Adder.class, Modules.class)) {
            new ManyThreads(new Adders(container).lasting(), new LoadedKernels(container)).measure();
        }
    }

    private void measure() throws Exception {
        // The calls warm up on one thread, and the scheduler on threads that make none, so the count starts near zero.
        inThreads(1, () -> {
            for (int run = 0; run < WARM_UP_RUNS; run++) {
                live();
            }
            return null;
        });
        for (int started = 0; started < WARM_UP_RUNS; started += BATCH) {
            inThreads(BATCH, () -> null);
        }
        Growth growth = new Growth("virtual threads", COUNTS);
        Footprint _ = Footprint.now(); // The first one loads classes.
        Footprint before = Footprint.now();
        int started = 0;
        for (int count : COUNTS) {
            List<Batch> batches = new ArrayList<>();
            for (; started < count; started += BATCH) {
                batches.add(batch());
            }
            Samples yardstick = samples(batches, Batch::byHand);
            growth.time("a backend's call, ns", samples(batches, Batch::backend), yardstick);
            growth.time("a typed kernel call, ns", samples(batches, Batch::kernel), yardstick);
            growth.time("a whole thread, ns", samples(batches, Batch::thread), yardstick);
            Footprint now = Footprint.now();
            growth.flat("heap, MB", now.heap() / 1e6);
            growth.note("added outside the heap, MB", now.since(before).resident() / 1e6);
        }
        growth.print();
    }

    private Batch batch() throws Exception {
        List.of(backendNanos, kernelNanos, byHandNanos).forEach(LongAdder::reset);
        long start = System.nanoTime();
        inThreads(BATCH, () -> {
            live();
            return null;
        });
        double thread = (double) (System.nanoTime() - start) / BATCH;
        double calls = BATCH * CALLS;
        return new Batch(backendNanos.sum() / calls, kernelNanos.sum() / calls, byHandNanos.sum() / calls, thread);
    }

    private static void inThreads(int count, Callable<@Nullable Void> task) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<@Nullable Void> each : threads.invokeAll(Collections.nCopies(count, task))) {
                each.get();
            }
        }
    }

    private void live() {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            adder.add(i, 1);
        }
        long afterBackend = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            kernels.typed.add(kernels.a, kernels.b, kernels.c);
        }
        long afterKernel = System.nanoTime();
        try {
            for (int i = 0; i < CALLS; i++) {
                ByHand.add();
            }
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        byHandNanos.add(System.nanoTime() - afterKernel);
        kernelNanos.add(afterKernel - afterBackend);
        backendNanos.add(afterBackend - start);
    }

    private static Samples samples(List<Batch> batches, ToDoubleFunction<Batch> figure) {
        return Samples.of(batches.stream().mapToDouble(figure));
    }
}
