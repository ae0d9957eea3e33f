package org.backplane.benchmarks.transfer;

import java.util.List;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;

/**
 * Writes of some blocks, with a gap after each so that none merge.
 *
 * @param places how many parts of the memory the writes go round
 * @param writes how many make one turn
 * @param turns how many each writer takes in one run
 */
record Workload(String name, int blocks, int blockBytes, int places, int writes, int turns) {
    static final Workload SMALL = new Workload("8 B", 1, 8, 1, 200, 50);
    static final Workload LARGE = new Workload("1 MiB", 1, 1 << 20, 1, 10, 50);

    // A turn of either covers the same memory, so that the processor's caches favour neither.
    static final Workload SHORT_BATCH = new Workload("1,000 x 4 KiB", 1000, 4096, 10, 10, 2);
    static final Workload LONG_BATCH = new Workload("10,000 x 4 KiB", 10_000, 4096, 1, 1, 2);

    static final List<Workload> ALL = List.of(SMALL, LARGE, SHORT_BATCH, LONG_BATCH);
    static final long MEMORY_BYTES = 2L * LONG_BATCH.blocks * LONG_BATCH.blockBytes;

    Batch batch(int write, Region local, RemoteRegion remote) {
        Batch batch = new Batch();
        int first = write % places * blocks;
        for (int block = first; block < first + blocks; block++) {
            long offset = 2L * block * blockBytes;
            batch.add(local, offset, remote, offset, blockBytes);
        }
        return batch;
    }
}
