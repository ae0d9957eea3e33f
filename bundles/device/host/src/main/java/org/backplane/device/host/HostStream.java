package org.backplane.device.host;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.backplane.api.BackplaneException;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/**
 * A stream of the host: a chain of steps, each of which starts when the one before it has ended. It is thread-safe.
 *
 * <p>Copies, fills and events never block, so all streams share a few threads for them. A task may block or keep state in
 * its thread, as a collective and a kernel do, so tasks run on a thread of the stream's own.
 */
@SuppressWarnings("FutureReturnValueIgnored") // append() keeps the failure of every step.
final class HostStream {
    /** Up to this many bytes, a copy or a fill takes less time than waking a thread for it. */
    private static final long SMALL = 32 << 10;

    private static final Executor COPY_THREADS =
            threads("host copy", Runtime.getRuntime().availableProcessors());

    private final ThreadPoolExecutor taskThread = threads("host stream", 1);
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Lock appending = new ReentrantLock();

    /** Completes when all that is queued has ended. It never fails. */
    private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(true);

    /** Returns a pool whose threads exist only while there is work. */
    private static ThreadPoolExecutor threads(String job, int most) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                most,
                most,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                work -> DaemonThreads.create(job, 0, work));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    void enqueueTask(Runnable task) {
        append(before -> before.thenRunAsync(task, taskThread));
    }

    /** Queues a copy or a fill. A small one runs on the thread that ends the step before it, or else here and now. */
    void enqueueWrite(long bytes, Runnable write) {
        append(before -> bytes <= SMALL ? before.thenRun(write) : before.thenRunAsync(write, COPY_THREADS));
    }

    /** Returns the {@link System#nanoTime} at which the stream gets to this point. */
    CompletableFuture<Long> enqueueTimestamp() {
        return append(before -> before.thenApply(_ -> System.nanoTime()));
    }

    void enqueueWait(CompletableFuture<Long> timestamp) {
        append(before -> CompletableFuture.allOf(before, timestamp));
    }

    /** A step that fails, or for which no thread can be started, is reported later and does not stop the next one. */
    private <T extends CompletableFuture<?>> T append(Function<CompletableFuture<?>, T> step) {
        appending.lock();
        try {
            T appended = step.apply(last);
            last = appended.handle((_, thrown) -> thrown != null && failure.compareAndSet(null, thrown.getCause()));
            return appended;
        } finally {
            appending.unlock();
        }
    }

    boolean isIdle() {
        boolean idle = last.isDone();
        report();
        return idle;
    }

    void synchronize() {
        last.join();
        report();
    }

    private void report() {
        Throwable first = failure.getAndSet(null);
        if (first != null) {
            throw first instanceof BackplaneException known
                    ? known
                    : new BackplaneException("work on a host stream failed: " + first, first);
        }
    }

    /** Nothing may be queued any more. */
    void close() {
        taskThread.shutdown();
    }
}
