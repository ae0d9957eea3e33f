package org.backplane.transfer.spi;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.backplane.api.BackplaneException;
import org.backplane.spi.DaemonThreads;

/** An operation that is Java code on another thread. */
final class Background implements Engine.Operation {
    /** Copies wait for storage or a device, and never for each other, so a few threads are enough. */
    private static final class Pool {
        private static final int THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());
        static final Executor COPIERS = create();

        private static Executor create() {
            ThreadPoolExecutor pool = new ThreadPoolExecutor(
                    THREADS,
                    THREADS,
                    1,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    work -> DaemonThreads.create("transfer copier", 0, work));
            pool.allowCoreThreadTimeOut(true);
            return pool;
        }
    }

    private final Future<?> work;

    private Background(Future<?> work) {
        this.work = work;
    }

    static Background copy(Runnable copy) {
        return new Background(CompletableFuture.runAsync(copy, Pool.COPIERS));
    }

    static Background call(Runnable call) {
        return new Background(CompletableFuture.runAsync(call, work -> DaemonThreads.start("transfer call", work)));
    }

    @Override
    public boolean poll() {
        if (!work.isDone()) {
            return false;
        }
        if (work.state() == Future.State.FAILED) {
            // Not an Error as it is: the transfer has ended, and must be seen to.
            throw work.exceptionNow() instanceof RuntimeException failure
                    ? failure
                    : new BackplaneException(work.exceptionNow().toString(), work.exceptionNow());
        }
        return true;
    }
}
