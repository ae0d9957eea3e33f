package org.backplane.nvidia.nccl;

import static java.util.Objects.requireNonNull;
import static org.backplane.nvidia.nccl.NcclBinding.ncclInProgress;
import static org.backplane.nvidia.nccl.NcclBinding.ncclSuccess;
import static org.backplane.nvidia.nccl.NcclBinding.ncclUint8;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.api.BackplaneException;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.Submission;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/** One non-blocking NCCL communicator. Data that is only moved goes as bytes, so that every type can be. */
final class NcclRank implements RankDriver {
    /** A launch takes microseconds, and the first one to a peer, which connects to it, may take minutes. */
    private static final long EAGER_NANOS = 200_000;

    private static final long PAUSE_NANOS = 50_000;
    private static final long WATCH_MILLIS = 100;

    /** NCCL reduces FP8 from Hopper on. On an older GPU, asking for that leaves the communicator failed. */
    private static final int FIRST_FLOAT8_ARCHITECTURE = 90;

    private final NcclBinding nccl;
    private final int size;
    private final Device device;
    private final boolean reducesFloat8;

    /** NCCL has no barrier, so the ranks all-reduce this byte. */
    private final Buffer token;

    /** Guards {@link #comm}, which an abort frees. */
    private final ReentrantLock lock = new ReentrantLock();

    private long comm;
    private volatile boolean aborting;
    private volatile @Nullable BackplaneException failure;

    /** Whether a close gave up queued work, because of {@link #failure}. */
    private volatile boolean cutShort;

    NcclRank(NcclBinding nccl, long comm, int size, Device device) {
        this.nccl = nccl;
        this.comm = comm;
        this.size = size;
        this.device = device;
        this.reducesFloat8 =
                Integer.parseInt(device.properties().architecture().replaceAll("\\D", "")) >= FIRST_FLOAT8_ARCHITECTURE;
        this.token = device.allocate(1);
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        return switch (type) {
            case INT16, UINT16 -> false;
            case FLOAT8_E4M3, FLOAT8_E5M2 -> reducesFloat8;
            default -> true;
        };
    }

    @Override
    public boolean knowsFloat8() {
        return true;
    }

    @Override
    public boolean knowsAverage() {
        return true;
    }

    @Override
    public void enqueue(Submission work, Operation operation) {
        enqueueGroup(work, List.of(operation));
    }

    /** NCCL makes a group of a single call too, so one path serves both. */
    @Override
    public void enqueueGroup(Submission work, List<Operation> operations) {
        locked(() -> {
            if (comm == 0) {
                throw aborted();
            }
            nccl.check("ncclGroupStart", nccl.ncclGroupStart());
            try {
                operations.forEach(operation -> add(work, operation));
            } catch (RuntimeException e) {
                nccl.ncclGroupEnd(); // A group belongs to the thread, and would take in its later calls.
                throw e;
            }
            settle("ncclGroupEnd", nccl.ncclGroupEnd());
        });
    }

    private void add(Submission work, Operation operation) {
        long from = operation.send();
        long to = operation.receive();
        long count = operation.count();
        long bytes = operation.bytes();
        int other = operation.rank();
        int op = codeOf(operation.reduction());
        long stream = work.stream();
        switch (operation.kind()) {
            case ALL_REDUCE ->
                nccl.check(
                        "ncclAllReduce",
                        nccl.ncclAllReduce(from, to, count, codeOf(operation.type()), op, comm, stream));
            case REDUCE ->
                nccl.check(
                        "ncclReduce",
                        nccl.ncclReduce(from, to, count, codeOf(operation.type()), op, other, comm, stream));
            case REDUCE_SCATTER ->
                nccl.check(
                        "ncclReduceScatter",
                        nccl.ncclReduceScatter(from, to, count, codeOf(operation.type()), op, comm, stream));
            case BROADCAST ->
                nccl.check("ncclBroadcast", nccl.ncclBroadcast(from, to, bytes, ncclUint8, other, comm, stream));
            case ALL_GATHER ->
                nccl.check("ncclAllGather", nccl.ncclAllGather(from, to, bytes, ncclUint8, comm, stream));
            case ALL_TO_ALL -> {
                // NCCL's own ncclAlltoAll came only in 2.28.
                for (int peer = 0; peer < size; peer++) {
                    addSend(from + peer * bytes, bytes, peer, stream);
                    addReceive(to + peer * bytes, bytes, peer, stream);
                }
            }
            case SEND -> addSend(from, bytes, other, stream);
            case RECEIVE -> addReceive(to, bytes, other, stream);
            case BARRIER -> {
                long address = work.address(token, 1);
                nccl.check("ncclAllReduce", nccl.ncclAllReduce(address, address, 1, ncclUint8, op, comm, stream));
            }
        }
    }

    private void addSend(long address, long bytes, int peer, long stream) {
        nccl.check("ncclSend", nccl.ncclSend(address, bytes, ncclUint8, peer, comm, stream));
    }

    private void addReceive(long address, long bytes, int peer, long stream) {
        nccl.check("ncclRecv", nccl.ncclRecv(address, bytes, ncclUint8, peer, comm, stream));
    }

    /** Waits until a call has taken effect. Until then its work is not on the stream, and later work could pass it. */
    private void settle(String function, int status) {
        long start = System.nanoTime();
        int state = status;
        while (state == ncclInProgress) {
            if (aborting) {
                abortNow(); // Here, while the caller still holds the buffers that the launch uses.
                throw aborted();
            }
            if (System.nanoTime() - start < EAGER_NANOS) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            state = nccl.stateOf(comm);
        }
        nccl.check(function, state);
    }

    private static IllegalStateException aborted() {
        return new IllegalStateException("this communicator of nccl was aborted: close it, and join a new one");
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        // A running call watches the state itself, and throws what it finds.
        if (failure == null && lock.tryLock()) {
            try {
                int state = comm == 0 ? ncclSuccess : nccl.stateOf(comm);
                if (state != ncclSuccess && state != ncclInProgress) {
                    failure = nccl.failure("a queued NCCL operation", state);
                }
            } finally {
                lock.unlock();
            }
        }
        return Optional.ofNullable(failure);
    }

    @Override
    public boolean abort(PendingWork work) {
        aborting = true;
        locked(this::abortNow);
        return true;
    }

    private void abortNow() {
        long ended = comm;
        comm = 0;
        if (ended != 0) {
            new Teardown(nccl, ended, device).abort();
        }
    }

    @Override
    public void drain(PendingWork work) {
        CountDownLatch done = new CountDownLatch(1);
        DaemonThreads.start("nccl close", () -> abortOnFailure(work, done));
        try {
            work.await();
        } finally {
            done.countDown();
        }
    }

    @Override
    public void destroy(PendingWork work) {
        try (token) {
            locked(this::finish);
        }
        if (cutShort) {
            // The streams go on as if the work had succeeded, and asyncError ends with the close.
            throw new BackplaneException(
                    "this communicator of nccl failed while its close waited for queued work, whose results are undefined: run that again on a new one",
                    requireNonNull(failure));
        }
    }

    /** Kernels wait for a lost rank for ever, so a close gives them up as soon as NCCL reports one. */
    private void abortOnFailure(PendingWork work, CountDownLatch done) {
        try {
            while (!done.await(WATCH_MILLIS, TimeUnit.MILLISECONDS)) {
                if (asyncError().isPresent()) {
                    cutShort = !aborting;
                    abort(work);
                    return;
                }
            }
        } catch (InterruptedException _) {
            // No other code has this thread.
        }
    }

    private void finish() {
        if (comm == 0 || asyncError().isPresent()) {
            abortNow();
            return;
        }
        long ended = comm;
        comm = 0;
        new Teardown(nccl, ended, device).destroy();
    }

    private void locked(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private static int codeOf(Reduction reduction) {
        return switch (reduction) {
            case SUM -> NcclBinding.ncclSum;
            case PRODUCT -> NcclBinding.ncclProd;
            case MAX -> NcclBinding.ncclMax;
            case MIN -> NcclBinding.ncclMin;
            case AVERAGE -> NcclBinding.ncclAvg;
        };
    }

    private static int codeOf(DataType type) {
        return switch (type) {
            case INT8 -> NcclBinding.ncclInt8;
            case UINT8 -> ncclUint8;
            case INT32 -> NcclBinding.ncclInt32;
            case UINT32 -> NcclBinding.ncclUint32;
            case INT64 -> NcclBinding.ncclInt64;
            case UINT64 -> NcclBinding.ncclUint64;
            case FLOAT8_E4M3 -> NcclBinding.ncclFloat8e4m3;
            case FLOAT8_E5M2 -> NcclBinding.ncclFloat8e5m2;
            case FLOAT16 -> NcclBinding.ncclFloat16;
            case BFLOAT16 -> NcclBinding.ncclBfloat16;
            case FLOAT32 -> NcclBinding.ncclFloat32;
            case FLOAT64 -> NcclBinding.ncclFloat64;
            case INT16, UINT16 -> throw new IllegalArgumentException("NCCL cannot reduce " + type);
        };
    }
}
