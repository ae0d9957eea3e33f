package org.backplane.ascend.hccl;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.Submission;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;

/** One HCCL communicator, and all that must live as long as it does. */
final class HcclRank implements RankDriver {
    private final Comm comm;
    private final Chip chip;
    private final Operators operators;
    private final Tasks tasks;
    private final Memories memories;
    private final Channels channels;
    private final Engines engines;

    /** For the resource functions, several of which HCCL does not lock itself. It also guards their four classes. */
    private final ReentrantLock resourceLock = new ReentrantLock();

    HcclRank(Comm comm, Chip chip) {
        this.comm = comm;
        this.chip = chip;
        this.operators = new Operators(comm, chip);
        this.tasks = new Tasks(comm);
        this.memories = new Memories(comm, chip);
        this.channels = new Channels(comm);
        this.engines = new Engines(comm);
    }

    Tasks tasks() {
        return tasks;
    }

    Memories memories() {
        return memories;
    }

    Channels channels() {
        return channels;
    }

    Engines engines() {
        return engines;
    }

    <T> T locked(Supplier<T> work) {
        resourceLock.lock();
        try {
            return work.get();
        } finally {
            resourceLock.unlock();
        }
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        return chip.reduces(type, reduction);
    }

    @Override
    public void requirePerformed(Operation.Kind kind) {
        if (!chip.performs(kind)) {
            throw new UnsupportedOperationException(
                    "HCCL has no %s on %s: use allReduce, allGather, reduceScatter or allToAll"
                            .formatted(kind, chip.name()));
        }
    }

    @Override
    public void enqueue(Submission work, Operation operation) {
        operators.enqueue(work.stream(), operation);
    }

    @Override
    public void enqueueGroup(Submission work, List<Operation> operations) {
        operators.enqueueGroup(work.stream(), operations);
    }

    /** HCCL reports the errors of RDMA links alone, and on Ascend 950 none. */
    @Override
    public Optional<BackplaneException> asyncError() {
        try {
            return comm.onCard(this::libraryError).or(tasks::failure);
        } catch (IllegalStateException e) {
            if (!comm.calls().isDoomed()) {
                throw e;
            }
            return tasks.failure();
        }
    }

    private Optional<BackplaneException> libraryError() {
        HcclBinding hccl = comm.hccl();
        int[] error = new int[1]; // Newer chips leave it as it is.
        hccl.check("HcclGetCommAsyncError", hccl.HcclGetCommAsyncError(comm.handle(), error));
        return error[0] == HcclBinding.HCCL_SUCCESS
                ? Optional.empty()
                : Optional.of(hccl.failure("a queued HCCL operation", error[0]));
    }

    /** HCCL has no abort of its own, so it is the streams that are aborted. Their work must not outlast a destroy. */
    @Override
    public boolean abort(PendingWork work) {
        return work.abort() && comm.abortConnecting(chip);
    }

    @Override
    public void drain(PendingWork work) {
        if (!tasks.isHandlerThread()) {
            work.await();
        }
    }

    @Override
    public void destroy(PendingWork work) {
        if (tasks.isHandlerThread()) {
            // The queued work waits for this handler, and HcclCommDestroy for this thread.
            closeElsewhere(() -> destroy(work));
            return;
        }
        work.await();
        CompletableFuture<?> unused = memories.closeViews();
        tasks.silence();
        if (unused.isDone()) {
            free();
        } else {
            // HcclCommDestroy frees that memory. Waiting here could be for a holder that this thread closes next.
            var _ = unused.thenRun(() -> closeElsewhere(this::free));
        }
    }

    private void free() {
        comm.destroy();
        // After a failure above the library may still use these, so they stay.
        tasks.free();
        memories.releaseRegistered();
    }

    private static void closeElsewhere(Runnable rest) {
        DaemonThreads.start("hccl close", () -> {
            try {
                rest.run();
            } catch (RuntimeException e) {
                Log.get().log(Level.WARNING, "closing a Communicator of hccl failed", e);
            }
        });
    }
}
