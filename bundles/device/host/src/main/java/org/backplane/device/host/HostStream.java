package org.backplane.device.host;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.backplane.api.BackplaneException;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/** Runs tasks in order on a thread of its own, which exists only while there is work. */
final class HostStream {
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            work -> DaemonThreads.create("host stream", 0, work));
    private final AtomicLong queued = new AtomicLong();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    void enqueue(Runnable task) {
        Runnable counted = () -> {
            try {
                task.run();
            } catch (Throwable e) {
                failure.compareAndSet(null, e);
            } finally {
                queued.decrementAndGet();
            }
        };
        queued.incrementAndGet();
        try {
            thread.execute(counted);
        } catch (OutOfMemoryError noThread) {
            // The caller will free what the task uses, so it must not run once there is a thread again.
            if (thread.remove(counted)) {
                queued.decrementAndGet();
                throw noThread;
            }
        }
    }

    boolean isIdle() {
        boolean idle = queued.get() == 0;
        report();
        return idle;
    }

    void synchronize() {
        if (queued.get() > 0) {
            CompletableFuture.runAsync(() -> {}, thread).join();
        }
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

    void close() {
        thread.shutdown();
    }
}
