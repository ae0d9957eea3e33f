package org.backplane.collective.spi;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.collective.Communicator;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation.Kind;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.PendingWork;
import org.backplane.device.spi.StreamResource;
import org.backplane.device.spi.Submission;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;

/** The checked communicator. A backend with calls of its own gets it from a caller's handle with {@link Hold#on}. */
public final class CheckedCommunicator implements Communicator, StreamResource {
    /** How long queued work gets when the backend leaves. */
    private static final Duration LAST_WORK = Duration.ofSeconds(10);

    private final String backend;
    private final int rank;
    private final int size;
    private final Device device;
    private final RankDriver driver;
    private final Owner children;
    private final AbortAccess abortAccess;
    private final PendingWork pendingWork = new PendingWork();
    private final ReentrantLock oneAtATime = new ReentrantLock();

    /** The group that each thread is in, if any. */
    private final Map<Thread, OperationBatch> groups = new ConcurrentHashMap<>();

    private volatile boolean aborted;

    CheckedCommunicator(
            String backend,
            int rank,
            int size,
            Device device,
            RankDriver driver,
            Owner children,
            AbortAccess abortAccess) {
        this.backend = backend;
        this.rank = rank;
        this.size = size;
        this.device = device;
        this.driver = driver;
        this.children = children;
        this.abortAccess = abortAccess;
    }

    static void requireRank(int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException(
                    "there is no rank %d among %d: pass 0 to %d".formatted(rank, size, size - 1));
        }
    }

    /** Throws {@link IllegalArgumentException} unless this is one of the other ranks. */
    public void requirePeer(int peer) {
        requireRank(peer, size);
        if (peer == rank) {
            throw new IllegalArgumentException("rank " + rank + " cannot be its own peer: pass another rank");
        }
    }

    public RankDriver driver() {
        return driver;
    }

    /** Returns the owner of live objects that are closed before this. */
    public Owner children() {
        return children;
    }

    @Override
    public PendingWork pendingWork() {
        return pendingWork;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public boolean supports(DataType type, Reduction reduction) {
        requireNonNull(type, "type");
        requireNonNull(reduction, "reduction");
        return (!isFloat8(type) || driver.knowsFloat8())
                && (reduction != Reduction.AVERAGE || driver.knowsAverage())
                && driver.supports(type, reduction);
    }

    private static boolean isFloat8(DataType type) {
        return type == DataType.FLOAT8_E4M3 || type == DataType.FLOAT8_E5M2;
    }

    @Override
    public void allReduce(Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream) {
        requireSupport(type, reduction);
        submit(Kind.ALL_REDUCE, send, receive, count, type, reduction, 0, stream);
    }

    @Override
    public void broadcast(Buffer buffer, long count, DataType type, int root, Stream stream) {
        requireRank(root, size);
        move(Kind.BROADCAST, buffer, buffer, count, type, root, stream);
    }

    @Override
    public void reduce(
            Buffer send, Buffer receive, long count, DataType type, Reduction reduction, int root, Stream stream) {
        requireSupport(type, reduction);
        requireRank(root, size);
        submit(Kind.REDUCE, send, receive, count, type, reduction, root, stream);
    }

    @Override
    public void allGather(Buffer send, Buffer receive, long count, DataType type, Stream stream) {
        move(Kind.ALL_GATHER, send, receive, count, type, 0, stream);
    }

    @Override
    public void reduceScatter(
            Buffer send, Buffer receive, long count, DataType type, Reduction reduction, Stream stream) {
        requireSupport(type, reduction);
        submit(Kind.REDUCE_SCATTER, send, receive, count, type, reduction, 0, stream);
    }

    @Override
    public void allToAll(Buffer send, Buffer receive, long count, DataType type, Stream stream) {
        move(Kind.ALL_TO_ALL, send, receive, count, type, 0, stream);
    }

    @Override
    public void send(Buffer buffer, long count, DataType type, int peer, Stream stream) {
        requirePeer(peer);
        move(Kind.SEND, buffer, buffer, count, type, peer, stream);
    }

    @Override
    public void receive(Buffer buffer, long count, DataType type, int peer, Stream stream) {
        requirePeer(peer);
        move(Kind.RECEIVE, buffer, buffer, count, type, peer, stream);
    }

    @Override
    public void barrier(Stream stream) {
        driver.requirePerformed(Kind.BARRIER);
        inBatch(batch -> {
            batch.on(stream);
            batch.add(new Operation(Kind.BARRIER, 0, 0, 0, DataType.UINT8, Reduction.SUM, 0));
        });
    }

    @Override
    public void group(Runnable operations) {
        inBatch(batch -> {
            boolean outermost = groups.putIfAbsent(Thread.currentThread(), batch) == null;
            try {
                operations.run();
            } finally {
                if (outermost) {
                    groups.remove(Thread.currentThread());
                }
            }
        });
    }

    /** Adds operations to the thread's group, or else to a batch of their own, which is queued here. */
    private void inBatch(Consumer<OperationBatch> additions) {
        OperationBatch group = groups.get(Thread.currentThread());
        if (group != null) {
            additions.accept(group);
            return;
        }
        try (OperationBatch batch = new OperationBatch(device, rank, size)) {
            additions.accept(batch);
            if (!batch.isEmpty()) {
                enqueue(batch.stream(), batch.operations());
            }
        }
    }

    private void requireSupport(DataType type, Reduction reduction) {
        if (!supports(type, reduction)) {
            List<DataType> types = Arrays.stream(DataType.values())
                    .filter(each -> supports(each, reduction))
                    .toList();
            String fix = types.isEmpty() ? "use SUM, and scale the result" : "use one of " + types;
            throw new IllegalArgumentException(
                    "%s has no %s of %s on %s: %s".formatted(backend, reduction, type, device, fix));
        }
    }

    /** Submits an operation that computes nothing. Few chips know FP8, and all can move bytes. */
    private void move(Kind kind, Buffer send, Buffer receive, long count, DataType type, int other, Stream stream) {
        submit(kind, send, receive, count, isFloat8(type) ? DataType.UINT8 : type, Reduction.SUM, other, stream);
    }

    private void submit(
            Kind kind,
            Buffer send,
            Buffer receive,
            long count,
            DataType type,
            Reduction reduction,
            int other,
            Stream stream) {
        driver.requirePerformed(kind);
        Extents extents = Extents.of(kind, count, type, size);
        inBatch(batch -> {
            Submission work = batch.on(stream);
            long from = address(work, send, extents.send(), type);
            long to = address(work, receive, extents.receive(), type);
            if (count > 0) {
                extents.requireApartOrInPlace(from, to, rank);
                batch.add(new Operation(kind, from, to, count, type, reduction, other));
            }
        });
    }

    private long address(Submission work, Buffer buffer, long bytes, DataType type) {
        long address = work.address(buffer, bytes);
        if (buffer.isPinned()) {
            throw new IllegalArgumentException(
                    "collectives work on device memory, and this buffer is pinned host memory: copy it to one of "
                            + device);
        }
        if (address % type.byteSize() != 0) {
            throw new IllegalArgumentException("the buffer is not aligned for %s: slice it at a multiple of %d bytes"
                    .formatted(type, type.byteSize()));
        }
        return address;
    }

    /**
     * An abort that comes while an operation is being queued does not see its stream, so this repeats it. The caller
     * holds the stream and the buffers until then, since letting go of a closed one waits for the operation.
     */
    private void enqueue(Stream stream, List<Operation> operations) {
        try (Submission work = Submission.on(stream, device)) {
            enqueueInTurn(work, operations);
        }
        if (aborted) {
            driver.abort(pendingWork);
        }
    }

    private void enqueueInTurn(Submission work, List<Operation> operations) {
        oneAtATime.lock();
        try {
            if (aborted) {
                throw new IllegalStateException(abortedMessage());
            }
            // Only now, or another abort would drop the later work of a stream that this one has been refused on.
            work.use(children.self(Communicator.class), CheckedCommunicator.class);
            device.run(() -> {
                if (operations.size() == 1) {
                    driver.enqueue(work, operations.getFirst());
                } else {
                    driver.enqueueGroup(work, operations);
                }
            });
        } finally {
            oneAtATime.unlock();
        }
    }

    private String abortedMessage() {
        return "rank " + rank + " of " + backend + " was aborted: close it, and join a new communicator";
    }

    @Override
    public Optional<BackplaneException> asyncError() {
        return driver.asyncError()
                .or(() -> aborted ? Optional.of(new BackplaneException(abortedMessage())) : Optional.empty());
    }

    @Override
    public boolean abort() {
        aborted = true;
        return driver.abort(pendingWork);
    }

    @Override
    public void close() {
        try {
            if (isRetired()) {
                drainOrAbort();
            } else {
                driver.drain(pendingWork);
            }
        } finally {
            abortAccess.end();
        }
        driver.destroy(pendingWork);
    }

    private boolean isRetired() {
        try {
            var _ = children.self(Communicator.class).rank();
            return false;
        } catch (BackendRetiredException _) {
            return true;
        } catch (IllegalStateException closedByItsUser) {
            return false;
        }
    }

    /**
     * The backend's departure closes every rank of this process, so the other half of a queued operation may never come.
     */
    private void drainOrAbort() {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        CompletableFuture<Void> watched = inTime.completeOnTimeout(false, LAST_WORK.toMillis(), TimeUnit.MILLISECONDS)
                .thenAcceptAsync(
                        ended -> {
                            if (!ended) {
                                Log.get()
                                        .log(
                                                System.Logger.Level.WARNING,
                                                "rank " + rank + " of " + backend
                                                        + " gives up queued work as its backend leaves, so those results are undefined");
                                abort();
                            }
                        },
                        task -> DaemonThreads.start(backend + " last work", task));
        try {
            driver.drain(pendingWork);
        } finally {
            inTime.complete(true);
            watched.join();
        }
    }
}
