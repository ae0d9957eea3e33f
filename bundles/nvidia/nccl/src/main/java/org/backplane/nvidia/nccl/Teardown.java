package org.backplane.nvidia.nccl;

import static java.util.Objects.requireNonNullElse;
import static org.backplane.nvidia.nccl.NcclBinding.ncclInProgress;
import static org.backplane.nvidia.nccl.NcclBinding.ncclSuccess;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackplaneException;
import org.backplane.device.Device;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;

/**
 * Ends one NCCL communicator, which nothing else may use any more.
 *
 * <p>{@code ncclCommAbort} and {@code ncclCommDestroy} block even in the non-blocking mode: until every captured graph
 * that uses the communicator is destroyed, and until the ranks in this host's other processes have ended theirs. So they
 * run on a thread of their own, which the caller leaves behind after {@link #PATIENCE}. An abort stops the kernels before
 * it blocks, and the library is never unmapped.
 */
record Teardown(NcclBinding nccl, long comm, Device device) {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** How long a communicator gets to become quiet, before it is aborted. */
    private static final Duration LONGEST_FINALIZE = Duration.ofSeconds(60);

    private static final Duration POLL = Duration.ofMillis(1);

    void abort() {
        runWithPatience("abort", this::abortHere);
    }

    void destroy() {
        runWithPatience("close", this::finalizeAndDestroyHere);
    }

    private void abortHere() {
        nccl.check("ncclCommAbort", nccl.ncclCommAbort(comm));
    }

    private void finalizeAndDestroyHere() {
        long start = System.nanoTime();
        int state = nccl.ncclCommFinalize(comm);
        while (state == ncclInProgress && System.nanoTime() - start < LONGEST_FINALIZE.toNanos()) {
            LockSupport.parkNanos(POLL.toNanos());
            state = nccl.stateOf(comm);
        }
        if (state == ncclSuccess) {
            nccl.check("ncclCommDestroy", nccl.ncclCommDestroy(comm));
            return;
        }
        BackplaneException failure = nccl.failure("ncclCommFinalize", state);
        abortHere();
        throw failure;
    }

    private void runWithPatience(String job, Runnable work) {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        DaemonThreads.start("nccl " + job, () -> {
            try {
                runOnDevice(work);
                inTime.complete(true);
            } catch (RuntimeException | Error e) {
                if (!inTime.completeExceptionally(e)) {
                    Log.get().log(Level.WARNING, "the " + job + " of a communicator of nccl failed", e);
                }
            }
        });
        try {
            if (!inTime.completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                    .join()) {
                Log.get()
                        .log(
                                Level.WARNING,
                                "the {0} of a communicator of nccl on {1} goes on in the background: NCCL frees it once the graphs that use it, and the other ranks on this host, are closed",
                                job,
                                device);
            }
        } catch (CompletionException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        }
    }

    /** With no device current, NCCL would make a context on the first. That is still better than no end at all. */
    private void runOnDevice(Runnable work) {
        AtomicBoolean begun = new AtomicBoolean();
        try {
            device.run(() -> {
                begun.set(true);
                work.run();
            });
        } catch (BackplaneException e) {
            if (begun.get()) {
                throw e;
            }
            work.run();
        }
    }
}
