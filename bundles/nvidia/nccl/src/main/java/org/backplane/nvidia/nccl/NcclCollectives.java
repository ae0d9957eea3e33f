package org.backplane.nvidia.nccl;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.backplane.collective.spi.CollectiveDriver;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.Device;

/** Sets communicators up in NCCL's non-blocking mode, the only one in which a wait for other ranks can be given up. */
record NcclCollectives(NcclBinding nccl) implements CollectiveDriver {
    static final String NAME = "nccl";
    static final String ACCELERATOR = "cuda";

    private static final String INIT = "ncclCommInitRankConfig";
    private static final Duration POLL = Duration.ofMillis(1);

    @Override
    public Traits traits() {
        return new Traits(NAME, ACCELERATOR, true, NcclBinding.NCCL_UNIQUE_ID_BYTES);
    }

    @Override
    public byte[] newRootInfo() {
        byte[] id = new byte[NcclBinding.NCCL_UNIQUE_ID_BYTES];
        nccl.check("ncclGetUniqueId", nccl.ncclGetUniqueId(id));
        return id;
    }

    @Override
    public RankDriver join(byte[] root, int rank, int size, Device device, Duration deadline)
            throws TimeoutException, InterruptedException {
        long start = System.nanoTime();
        long[] comm = new long[1];
        try {
            int status = device.call(() -> nccl.ncclCommInitRankConfig(
                    comm, size, new NcclBinding.ncclUniqueId(root), rank, NcclBinding.ncclConfig_t.nonBlocking()));
            int[] state = {status};
            while (state[0] == NcclBinding.ncclInProgress) {
                if (System.nanoTime() - start > TimeUnit.NANOSECONDS.convert(deadline)) {
                    throw new TimeoutException("NCCL still waited for other ranks (NCCL_DEBUG=INFO shows for which)");
                }
                Thread.sleep(POLL);
                nccl.check("ncclCommGetAsyncError", nccl.ncclCommGetAsyncError(comm[0], state));
            }
            nccl.check(INIT, state[0]);
            return new NcclRank(nccl, comm[0], size, device);
        } catch (RuntimeException | TimeoutException | InterruptedException e) {
            if (comm[0] != 0) {
                abandon(comm[0], device, e);
            }
            throw e;
        }
    }

    private void abandon(long comm, Device device, Exception reason) {
        try {
            new Teardown(nccl, comm, device).abort();
        } catch (RuntimeException e) {
            reason.addSuppressed(e);
        }
    }
}
