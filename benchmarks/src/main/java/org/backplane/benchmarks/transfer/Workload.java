package org.backplane.benchmarks.transfer;

import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.RemoteRegion;

/** One write of some blocks, with a gap after each so that none merge, repeated. */
record Workload(String name, int blocks, int blockBytes, int repeats) {
    Batch batch(Region local, RemoteRegion remote) {
        Batch batch = new Batch();
        for (long block = 0; block < blocks; block++) {
            batch.add(local, 2 * block * blockBytes, remote, 2 * block * blockBytes, blockBytes);
        }
        return batch;
    }
}
