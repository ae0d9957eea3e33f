package org.backplane.engine.generation;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Gate;
import org.backplane.spi.CallThreads;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/** One generation's platform threads for calls that block or need a large stack. */
public final class GenerationThreads implements CallThreads, AutoCloseable {
    private static final Duration IDLE = Duration.ofSeconds(30);
    private static final Duration LONGEST_EXIT = Duration.ofSeconds(10);

    private final String backend;
    private final OperatingSystem system;
    private final Gate gate;
    private final ThreadPoolExecutor pool;
    /** Each thread, with the test for whether the operating system still has it. */
    private final Map<Thread, BooleanSupplier> workers = new ConcurrentHashMap<>();

    GenerationThreads(String backend, OperatingSystem system, Gate gate, int limit, long stackBytes) {
        if (limit < 1 || stackBytes < 0) {
            throw new IllegalArgumentException("threads need a limit of 1 or more, and a stack size of 0 or more");
        }
        this.backend = backend;
        this.system = system;
        this.gate = gate;
        boolean unlimited = limit == UNLIMITED;
        this.pool = new ThreadPoolExecutor(
                unlimited ? 0 : limit,
                limit,
                IDLE.toSeconds(),
                TimeUnit.SECONDS,
                unlimited ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(),
                work -> DaemonThreads.create(backend + " worker", stackBytes, () -> runWorker(work)));
        pool.allowCoreThreadTimeOut(true);
    }

    private void runWorker(Runnable work) {
        workers.values().removeIf(exists -> !exists.getAsBoolean());
        workers.put(Thread.currentThread(), system.watchCurrentThread());
        work.run();
    }

    @Override
    public <T extends @Nullable Object> T call(Supplier<T> work) {
        if (workers.containsKey(Thread.currentThread())) {
            return work.get();
        }
        CompletableFuture<T> result;
        try {
            result = CompletableFuture.supplyAsync(gate.holdsCurrentThread() ? () -> inCallersStead(work) : work, pool);
        } catch (RejectedExecutionException e) {
            throw new BackendRetiredException("this generation of " + backend + " has ended");
        }
        try {
            return result.join();
        } catch (CompletionException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        }
    }

    /** So that a callback on the worker counts as part of the caller's call. */
    private <T extends @Nullable Object> T inCallersStead(Supplier<T> work) {
        int ticket = gate.enterHeld();
        try {
            return work.get();
        } finally {
            gate.exitHeld(ticket);
        }
    }

    /** Starts the only work that these threads will get. */
    public <T> CompletableFuture<T> last(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            pool.execute(() -> {
                try {
                    result.complete(work.call());
                } catch (Throwable e) {
                    result.completeExceptionally(e);
                }
            });
        } catch (OutOfMemoryError noThread) {
            result.completeExceptionally(noThread);
        }
        pool.shutdown();
        return result;
    }

    @Override
    public <T extends @Nullable Object> T callIfVirtual(Supplier<T> work) {
        return Thread.currentThread().isVirtual() ? call(work) : work.get();
    }

    /**
     * Waits until the OS threads are gone. Joining is not enough: a thread runs the library's destructors for its
     * thread-local data after Java counts it as ended, and would crash if the library were unmapped by then.
     */
    @Override
    public void close() {
        pool.close();
        long start = System.nanoTime();
        while (workers.values().stream().anyMatch(BooleanSupplier::getAsBoolean)) {
            if (System.nanoTime() - start > LONGEST_EXIT.toNanos()) {
                throw new BackplaneException("a worker thread of " + backend + " does not end");
            }
            LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(100));
        }
    }
}
