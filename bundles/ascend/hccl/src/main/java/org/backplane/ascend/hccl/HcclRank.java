package org.backplane.ascend.hccl;

import java.lang.System.Logger.Level;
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
    private final Tasks tasks;
    private final Memories memories;
    private final Channels channels;
    private final Engines engines;

    /** For the resource functions, several of which HCCL does not lock itself. It also guards the four parts above. */
    private final ReentrantLock resourceLock = new ReentrantLock();

    HcclRank(Comm comm, Chip chip) {
        this.comm = comm;
        this.chip = chip;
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
    public void enqueue(Submission work, Operation operation) {
        long stream = work.stream();
        comm.runOnCard(() -> enqueue(stream, operation));
    }

    private void enqueue(long stream, Operation operation) {
        HcclBinding hccl = comm.hccl();
        long handle = comm.handle();
        long from = operation.send();
        long to = operation.receive();
        long count = operation.count();
        int type = codeOf(chip.carrierOf(operation.type()));
        int op = codeOf(operation.reduction());
        int other = operation.rank();
        switch (operation.kind()) {
            case ALL_REDUCE ->
                hccl.check("HcclAllReduce", hccl.HcclAllReduce(from, to, count, type, op, handle, stream));
            case BROADCAST -> hccl.check("HcclBroadcast", hccl.HcclBroadcast(to, count, type, other, handle, stream));
            case REDUCE -> hccl.check("HcclReduce", hccl.HcclReduce(from, to, count, type, op, other, handle, stream));
            case ALL_GATHER -> hccl.check("HcclAllGather", hccl.HcclAllGather(from, to, count, type, handle, stream));
            case REDUCE_SCATTER ->
                hccl.check("HcclReduceScatter", hccl.HcclReduceScatter(from, to, count, type, op, handle, stream));
            case ALL_TO_ALL ->
                hccl.check("HcclAlltoAll", hccl.HcclAlltoAll(from, count, type, to, count, type, handle, stream));
            case SEND -> hccl.check("HcclSend", hccl.HcclSend(from, count, type, other, handle, stream));
            case RECEIVE -> hccl.check("HcclRecv", hccl.HcclRecv(to, count, type, other, handle, stream));
            case BARRIER -> hccl.check("HcclBarrier", hccl.HcclBarrier(handle, stream));
        }
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        HcclBinding hccl = comm.hccl();
        Optional<BackplaneException> ofLibrary = comm.onCard(() -> {
            int[] error = new int[1]; // Newer chips leave it as it is.
            hccl.check("HcclGetCommAsyncError", hccl.HcclGetCommAsyncError(comm.handle(), error));
            return error[0] == HcclBinding.HCCL_SUCCESS
                    ? Optional.empty()
                    : Optional.of(hccl.failure("a queued HCCL operation", error[0]));
        });
        return ofLibrary.or(tasks::failure);
    }

    /** HCCL has no abort of its own, so it is the streams that are aborted. */
    @Override
    public boolean abort(PendingWork work) {
        return work.abort();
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

    private static int codeOf(Reduction reduction) {
        return switch (reduction) {
            case SUM -> HcclBinding.HCCL_REDUCE_SUM;
            case PRODUCT -> HcclBinding.HCCL_REDUCE_PROD;
            case MAX -> HcclBinding.HCCL_REDUCE_MAX;
            case MIN -> HcclBinding.HCCL_REDUCE_MIN;
        };
    }

    private static int codeOf(DataType type) {
        return switch (type) {
            case INT8 -> HcclBinding.HCCL_DATA_TYPE_INT8;
            case UINT8 -> HcclBinding.HCCL_DATA_TYPE_UINT8;
            case INT16 -> HcclBinding.HCCL_DATA_TYPE_INT16;
            case UINT16 -> HcclBinding.HCCL_DATA_TYPE_UINT16;
            case INT32 -> HcclBinding.HCCL_DATA_TYPE_INT32;
            case UINT32 -> HcclBinding.HCCL_DATA_TYPE_UINT32;
            case INT64 -> HcclBinding.HCCL_DATA_TYPE_INT64;
            case UINT64 -> HcclBinding.HCCL_DATA_TYPE_UINT64;
            case FLOAT16 -> HcclBinding.HCCL_DATA_TYPE_FP16;
            case BFLOAT16 -> HcclBinding.HCCL_DATA_TYPE_BFP16;
            case FLOAT32 -> HcclBinding.HCCL_DATA_TYPE_FP32;
            case FLOAT64 -> HcclBinding.HCCL_DATA_TYPE_FP64;
        };
    }
}
