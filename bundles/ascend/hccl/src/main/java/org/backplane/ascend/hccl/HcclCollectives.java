package org.backplane.ascend.hccl;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.backplane.collective.spi.CollectiveDriver;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.Device;
import org.backplane.runtime.Ffm;
import org.backplane.spi.CallThreads;

/**
 * Sets communicators up. HCCL cannot give that up before {@code HCCL_CONNECT_TIMEOUT}, which is two minutes or more. So
 * it runs on a thread of its own, which the caller leaves behind at the deadline. The library is never unmapped.
 *
 * @param threads those of each card, by its index
 */
record HcclCollectives(HcclBinding hccl, Hcomm hcomm, List<CallThreads> threads) implements CollectiveDriver {
    static final String NAME = "hccl";
    static final String ACCELERATOR = "ascend";

    /** HCCL allows one set-up at a time on a device. It is static, since one may outlast its generation. */
    private static final Map<Integer, Semaphore> TURNS = new ConcurrentHashMap<>();

    @Override
    public Traits traits() {
        return new Traits(NAME, ACCELERATOR, true, HcclBinding.HCCL_ROOT_INFO_BYTES);
    }

    @Override
    public byte[] newRootInfo() {
        return Card.current(hccl).callOnce("hccl root info", () -> {
            byte[] root = new byte[HcclBinding.HCCL_ROOT_INFO_BYTES];
            hccl.check("HcclGetRootInfo", hccl.HcclGetRootInfo(root));
            return root;
        });
    }

    @Override
    public RankDriver join(byte[] root, int rank, int size, Device device, Duration deadline)
            throws TimeoutException, InterruptedException {
        long nanos = TimeUnit.NANOSECONDS.convert(deadline);
        long start = System.nanoTime();
        Chip chip = Chip.of(device);
        Card card = device.call(() -> Card.current(hccl));

        Semaphore turn = TURNS.computeIfAbsent(device.index(), _ -> new Semaphore(1));
        if (!turn.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
            throw new TimeoutException(
                    "an earlier set-up on " + device + " had not ended (each rank needs its own card)");
        }
        CompletableFuture<Long> comm = new CompletableFuture<>();
        try {
            Card.startThread("hccl set-up", () -> setUp(root, rank, size, card, comm, turn));
        } catch (RuntimeException | Error e) {
            turn.release();
            throw e;
        }
        long handle = await(comm, nanos - (System.nanoTime() - start));
        return new HcclRank(new Comm(hcomm, handle, device, card, threads.get(device.index())), chip);
    }

    private void setUp(byte[] root, int rank, int size, Card card, CompletableFuture<Long> result, Semaphore turn) {
        long[] comm = new long[1];
        try {
            try {
                card.makeCurrent();
                hccl.check("HcclCommInitRootInfo", hccl.HcclCommInitRootInfo(size, root, rank, comm));
            } finally {
                turn.release();
            }
            if (!result.complete(comm[0])) {
                Comm.destroy(hccl, comm[0]); // Its caller has gone.
            }
        } catch (RuntimeException | Error e) {
            result.completeExceptionally(e);
        }
    }

    private static long await(CompletableFuture<Long> comm, long nanos) throws TimeoutException, InterruptedException {
        try {
            comm.get(nanos, TimeUnit.NANOSECONDS);
        } catch (TimeoutException _) {
            if (comm.cancel(false)) {
                throw new TimeoutException("HCCL still waited for other ranks");
            }
        } catch (InterruptedException e) {
            if (comm.cancel(false)) {
                throw e;
            }
            Thread.currentThread().interrupt();
        } catch (ExecutionException _) {
            // Thrown below, like a failure that came together with the deadline.
        }
        if (comm.isCompletedExceptionally()) {
            throw Ffm.unchecked(comm.exceptionNow());
        }
        return comm.resultNow();
    }
}
