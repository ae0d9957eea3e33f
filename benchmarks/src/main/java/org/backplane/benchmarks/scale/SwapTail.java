package org.backplane.benchmarks.scale;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.backplane.benchmarks.Samples;
import org.backplane.benchmarks.Table;
import org.jspecify.annotations.Nullable;

/**
 * The slowest of a thread's 10 µs calls while their library is swapped without a pause, against a control.
 *
 * <p>The caller has a core to itself, and all other threads share the one that this JVM was started on. In the control,
 * a second JVM on that core makes the very same swaps, and this one makes none. So the host is as busy, and all that a
 * swap does to its own process counts against it: barriers, unmapping, discarded code and garbage collection. The two
 * take turns of a second, which is long enough for the call to be compiled for one library again.
 */
public final class SwapTail {
    private static final Duration CALL = Duration.ofNanos(10_000);
    private static final Duration TURN = Duration.ofSeconds(1);
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final int ROUNDS = 7;
    private static final double GOAL = 2;

    /** One side's calls. It allocates nothing while it records, so that the caller causes no collection. */
    private static final class Side {
        private final int[] nanos = new int[(int) (2 * ROUNDS * TURN.dividedBy(CALL))];
        private int calls;
        private int swaps;

        void record(long time) {
            if (calls < nanos.length) {
                nanos[calls++] = (int) Math.min(time, Integer.MAX_VALUE);
            }
        }

        Samples micros() {
            return Samples.of(IntStream.of(nanos).limit(calls).mapToDouble(each -> each / 1e3));
        }
    }

    private final Swappers swappers;
    private final Process control;
    private final int core;
    private final Table table =
            new Table("10 us calls", "swaps", "calls", "median", "99.9%", "99.99%", "slowest", "99.9% ratio", "goal");
    private volatile @Nullable Side recording;
    private volatile boolean calling;

    private SwapTail(Swappers swappers, Process control, int core) {
        this.swappers = swappers;
        this.control = control;
        this.core = core;
    }

    /** The argument is the caller's core. */
    public static void main(String[] arguments) throws Exception {
        Swappers.compile();
        Process control = startControl();
        try (Swappers swappers = new Swappers("scale-framework")) {
            SwapTail tail = new SwapTail(swappers, control, Integer.parseInt(arguments[0]));
            for (Swappers.Kind kind : Swappers.Kind.values()) {
                tail.measure(kind);
            }
            tail.table.print();
        } finally {
            control.outputWriter().close();
            control.waitFor();
        }
    }

    private static Process startControl() throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Swappers.class.getName()));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private void measure(Swappers.Kind kind) throws Exception {
        Side swapped = new Side();
        Side still = new Side();
        FutureTask<@Nullable Void> caller = new FutureTask<>(() -> call(swappers.call(kind)), null);
        calling = true;
        Thread.ofPlatform().daemon().name("caller").start(caller);
        swappers.swap(kind, WARM_UP);
        swapInControl(kind, WARM_UP);
        for (int round = 0; round < ROUNDS; round++) {
            recording = swapped;
            swapped.swaps += swappers.swap(kind, TURN);
            recording = still;
            still.swaps += swapInControl(kind, TURN);
        }
        recording = null;
        calling = false;
        caller.get(); // Throws if a call has failed.

        String name = kind.name().toLowerCase(Locale.ROOT);
        double ratio = swapped.micros().quantile(0.999) / still.micros().quantile(0.999);
        report(name + ", control", still, "", "");
        report(name + ", swapped", swapped, Table.number(ratio), Table.atMost(GOAL, ratio));
    }

    private void report(String name, Side side, String ratio, String goal) {
        Samples micros = side.micros();
        table.row(
                name,
                side.swaps,
                side.calls,
                micros.median(),
                micros.quantile(0.999),
                micros.quantile(0.9999),
                micros.quantile(1),
                ratio,
                goal);
    }

    private int swapInControl(Swappers.Kind kind, Duration time) throws IOException {
        control.outputWriter().append(kind + " " + time + "\n").flush();
        return Integer.parseInt(requireNonNull(control.inputReader().readLine(), "the control's JVM has failed"));
    }

    private void call(IntConsumer work) {
        moveTo(core);
        int steps = stepsOfOneCall(work);
        while (calling) {
            timeOne(work, steps);
        }
    }

    private void timeOne(IntConsumer work, int steps) {
        Side side = recording;
        long start = System.nanoTime();
        work.accept(steps);
        long time = System.nanoTime() - start;
        if (side != null) {
            side.record(time);
        }
    }

    private static int stepsOfOneCall(IntConsumer work) {
        int trial = 1_000_000;
        Samples nanos = Samples.of(IntStream.range(0, 51).mapToDouble(_ -> {
            long start = System.nanoTime();
            work.accept(trial);
            return System.nanoTime() - start;
        }));
        return (int) (trial * CALL.toNanos() / nanos.median());
    }

    /** Lets the current thread run on one core alone. */
    @SuppressWarnings("restricted")
    private static void moveTo(int core) {
        BitSet mask = new BitSet();
        mask.set(core);
        Linker linker = Linker.nativeLinker();
        MethodHandle setAffinity = linker.downcallHandle(
                linker.defaultLookup().find("sched_setaffinity").orElseThrow(),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS));
        int status;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment words = arena.allocateFrom(JAVA_LONG, mask.toLongArray());
            status = (int) setAffinity.invokeExact(0, words.byteSize(), words);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        if (status != 0) {
            throw new IllegalStateException("the caller may not run on core " + core);
        }
    }
}
