package org.backplane.benchmarks.scale;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.backplane.benchmarks.Adders;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Turns;
import org.backplane.benchmarks.module.ByHand;
import org.backplane.benchmarks.module.Kernels;
import org.backplane.benchmarks.module.LoadedKernels;
import org.backplane.module.Modules;
import org.backplane.testkit.Container;

/**
 * Loads 10, 100 and 1,000 modules, and measures a call, a load, a swap and the memory at each count. All are copies of
 * one file, so the probe's verdict is cached: a child JVM for each would hide everything else.
 */
public final class ManyModules {
    private static final List<Integer> COUNTS = List.of(10, 100, 1000);
    private static final int CALLS = 10_000;
    private static final int WARM_UP_LOADS = 300;
    private static final int TIMED_LOADS = 41;
    private static final double MILLIS = 1e6;

    private final LoadedKernels kernels;
    private final List<Kernels> bound = new ArrayList<>();
    private final List<MemorySegment> addresses = new ArrayList<>();
    private final Growth growth = new Growth("modules", COUNTS);

    private ManyModules(LoadedKernels kernels) {
        this.kernels = kernels;
    }

    public static void main(String[] arguments) throws Throwable {
        LoadedKernels.compile(LoadedKernels.LIBRARY);
        try (Container container = new Container(Adders.RUN.resolve("module-framework"), Map.of(), Modules.class)) {
            new ManyModules(new LoadedKernels(container)).measure();
        }
    }

    private void measure() throws Throwable {
        timeOneMore(WARM_UP_LOADS, new Growth("warm-up", COUNTS));
        Footprint _ = Footprint.now(); // The first one loads classes.
        Footprint empty = Footprint.now();
        for (int count : COUNTS) {
            while (bound.size() < count) {
                bound.add(loadAndBind("module-" + bound.size()));
                addresses.add(MemorySegment.ofAddress(bound.getLast().addressOfAdd()));
            }
            Footprint added = Footprint.now().since(empty);
            timeCalls();
            timeOneMore(TIMED_LOADS, growth);
            growth.flat("heap, KB a module", added.heap() / 1024.0 / count);
            growth.note("outside the heap, KB a module", added.resident() / 1024.0 / count);
        }
        ByHand.check();
        growth.print();
    }

    private Kernels loadAndBind(String name) {
        kernels.modules.load(name, LoadedKernels.LIBRARY);
        return kernels.modules.module(name).bind(Kernels.class);
    }

    private void timeCalls() throws Throwable {
        Kernels[] all = bound.toArray(Kernels[]::new);
        MemorySegment[] code = addresses.toArray(MemorySegment[]::new);
        Turns turns = new Turns();
        turns.add("one", CALLS, calls -> callEach(calls, all, 1));
        turns.add("one by hand", CALLS, calls -> callEachByHand(calls, code, 1));
        turns.add("each", CALLS, calls -> callEach(calls, all, all.length));
        turns.add("each by hand", CALLS, calls -> callEachByHand(calls, code, code.length));
        Turns.Costs costs = turns.measure(Duration.ofSeconds(2), Duration.ofSeconds(1));
        growth.time("a call to one of them, ns", costs.nanos("one"), costs.nanos("one by hand"));
        growth.time("a call to each in turn, ns", costs.nanos("each"), costs.nanos("each by hand"));
        growth.note("the same by hand, ns", costs.nanos("each by hand").median());
    }

    private void callEach(int calls, Kernels[] all, int count) {
        for (int i = 0, at = 0; i < calls; i++, at = at + 1 == count ? 0 : at + 1) {
            all[at].add(kernels.a, kernels.b, kernels.c);
        }
    }

    private static void callEachByHand(int calls, MemorySegment[] code, int count) throws Throwable {
        for (int i = 0, at = 0; i < calls; i++, at = at + 1 == count ? 0 : at + 1) {
            ByHand.add(code[at]);
        }
    }

    /** If one more module costs the same at each count, the total is linear. */
    private void timeOneMore(int rounds, Growth into) throws Throwable {
        double[] load = new double[rounds];
        double[] unload = new double[rounds];
        double[] yardstick = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            Kernels _ = loadAndBind("one-more");
            long loaded = System.nanoTime();
            for (int i = 0; i < CALLS; i++) {
                ByHand.add();
            }
            long called = System.nanoTime();
            kernels.modules.unload("one-more");
            unload[round] = (System.nanoTime() - called) / MILLIS;
            yardstick[round] = (called - loaded) / MILLIS;
            load[round] = (loaded - start) / MILLIS;
        }
        into.time("loading and binding one more, ms", samples(load), samples(yardstick));
        into.time("unloading it, ms", samples(unload), samples(yardstick));
    }

    private static Samples samples(double[] values) {
        return Samples.of(DoubleStream.of(values));
    }
}
