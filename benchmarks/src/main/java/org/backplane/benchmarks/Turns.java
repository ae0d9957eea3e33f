package org.backplane.benchmarks;

import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * Times contenders in turns of a millisecond or so, on the calling thread.
 *
 * <p>On a shared host the speed of a core changes twofold from one second to the next, so a ratio of two runs says
 * little. Here each change falls on both sides.
 */
public final class Turns {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Makes a number of calls. Each contender has a loop of its own, so that no call site sees two of them. */
    public interface Loop {
        void run(int calls) throws Throwable;
    }

    /** Takes one turn, and returns the nanoseconds of a call. */
    public interface Turn {
        double take() throws Throwable;
    }

    /** Nanoseconds and allocated bytes a call, in each turn. */
    public record Cost(Samples nanos, Samples bytes) {}

    private record Contender(int calls, Turn turn) {}

    private final Map<String, Contender> contenders = new LinkedHashMap<>();

    public void add(String name, int calls, Loop loop) {
        contenders.put(name, new Contender(calls, () -> {
            long start = System.nanoTime();
            loop.run(calls);
            return (double) (System.nanoTime() - start) / calls;
        }));
    }

    /** Adds one that keeps its own time, such as another process. */
    public void addSelfTimed(String name, Turn turn) {
        contenders.put(name, new Contender(Integer.MAX_VALUE, turn));
    }

    /** Runs them to warm up, and then again for the result. */
    public Costs measure(Duration warmUp, Duration time) throws Throwable {
        run(warmUp);
        return run(time);
    }

    /** Each contender's cost, by name and in their order. */
    public record Costs(Map<String, Cost> all) {
        public Samples nanos(String name) {
            return requireNonNull(all.get(name), name).nanos();
        }

        public Samples ratio(String name, String rival) {
            return nanos(name).over(nanos(rival));
        }

        public void print() {
            Table table = new Table("in turns", "ns", "10%-90%", "bytes");
            all.forEach((name, cost) -> table.row(
                    name,
                    cost.nanos().median(),
                    cost.nanos().spread(),
                    cost.bytes().median()));
            table.print();
        }
    }

    private Costs run(Duration time) throws Throwable {
        record Log(Contender contender, DoubleStream.Builder nanos, DoubleStream.Builder bytes) {}
        Map<String, Log> logs = new LinkedHashMap<>();
        contenders.forEach(
                (name, each) -> logs.put(name, new Log(each, DoubleStream.builder(), DoubleStream.builder())));
        for (long start = System.nanoTime(); System.nanoTime() - start < time.toNanos(); ) {
            for (Log log : logs.values()) {
                long before = THREADS.getCurrentThreadAllocatedBytes();
                double nanos = log.contender().turn().take();
                long bytes = THREADS.getCurrentThreadAllocatedBytes() - before;
                log.nanos().add(nanos);
                log.bytes().add((double) bytes / log.contender().calls());
            }
        }
        Map<String, Cost> costs = new LinkedHashMap<>();
        logs.forEach((name, log) -> costs.put(
                name,
                new Cost(Samples.of(log.nanos().build()), Samples.of(log.bytes().build()))));
        return new Costs(costs);
    }
}
