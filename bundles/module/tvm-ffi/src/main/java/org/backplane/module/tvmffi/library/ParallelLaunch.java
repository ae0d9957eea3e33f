package org.backplane.module.tvmffi.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.backplane.module.KernelException;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.call.Errors;
import org.backplane.module.tvmffi.environment.ModuleSettings;
import org.backplane.runtime.Ffm;
import org.backplane.spi.DaemonThreads;

/**
 * TVM's parallel loops. Every task gets a thread at once, and the caller's runs the first: tasks wait for each other at
 * barriers, so one that waited for a thread would stop them all.
 */
final class ParallelLaunch {
    private static final int MOST_TASKS = ModuleSettings.LARGEST;

    private static final MethodHandle TASK =
            Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG), false);
    private static final Duration IDLE = Duration.ofSeconds(5);
    /** As much as a native thread has, since kernels keep their tiles on the stack. */
    private static final long STACK = 8 << 20;
    // TVMParallelGroupEnv: a pointer for the barrier's own use, and the number of tasks
    private static final int GROUP_SIZE = 16;
    private static final int GROUP_TASKS = 8;

    private final Errors errors;
    private final IntSupplier threads;
    private final Map<Long, Phaser> barriers = new ConcurrentHashMap<>();
    private final Executor pool = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE.toMillis(),
            TimeUnit.MILLISECONDS,
            new SynchronousQueue<>(),
            task -> DaemonThreads.create("kernel task", STACK, task));

    ParallelLaunch(Errors errors, IntSupplier threads) {
        this.errors = errors;
        this.threads = threads;
    }

    /** Runs the tasks, or as many as there are threads if that is 0, and throws the first error. */
    int launch(long task, long data, int requested) {
        int tasks = requested == 0 ? threads.getAsInt() : requested;
        if (tasks < 0 || tasks > MOST_TASKS) {
            throw new KernelException(
                    "ValueError", "a parallel loop has at most " + MOST_TASKS + " tasks, not " + tasks);
        }
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        Phaser barrier = new Phaser(tasks);
        Phaser running = new Phaser(tasks);
        try (Arena arena = Arena.ofConfined()) {
            long group = arena.allocate(GROUP_SIZE, Long.BYTES).address();
            Memory.putInt(group + GROUP_TASKS, tasks);
            barriers.put(group, barrier);
            for (int id = tasks - 1; id >= 0; id--) {
                int own = id;
                Runnable leave = () -> {
                    // A task that has ended, however that came about, holds up no barrier.
                    barrier.arriveAndDeregister();
                    running.arrive();
                };
                Runnable work = () -> {
                    try {
                        errors.check(
                                (int) TASK.invokeExact(MemorySegment.ofAddress(task), own, group, data), "task " + own);
                    } catch (Throwable e) {
                        failures.add(e);
                    } finally {
                        leave.run();
                    }
                };
                try {
                    (id == 0 ? (Executor) Runnable::run : pool).execute(work);
                } catch (OutOfMemoryError noThread) {
                    failures.add(noThread);
                    leave.run();
                }
            }
            running.awaitAdvance(0);
            barriers.remove(group);
        }
        if (!failures.isEmpty()) {
            throw Ffm.unchecked(failures.remove());
        }
        return 0;
    }

    int await(long group) {
        Phaser barrier = barriers.get(group);
        if (barrier == null) {
            throw new KernelException("RuntimeError", "a barrier needs the environment of a running parallel loop");
        }
        barrier.arriveAndAwaitAdvance();
        return 0;
    }
}
