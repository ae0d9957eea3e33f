package org.backplane.collective.host;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.backplane.collective.spi.CollectiveDriver;
import org.backplane.collective.spi.RankDriver;
import org.backplane.device.Device;
import org.backplane.device.spi.HostTasks;

/** Collectives among the threads of this JVM. A root info is a random number, and holds nothing until a rank joins. */
record HostCollectives(HostTasks tasks) implements CollectiveDriver {
    static final String NAME = "host-collective";
    static final String ACCELERATOR = "host";

    @Override
    public Traits traits() {
        return new Traits(NAME, ACCELERATOR, false, Long.BYTES);
    }

    @Override
    public byte[] newRootInfo() {
        return ByteBuffer.allocate(Long.BYTES)
                .putLong(ThreadLocalRandom.current().nextLong())
                .array();
    }

    @Override
    public RankDriver join(byte[] root, int rank, int size, Device device, Duration deadline)
            throws TimeoutException, InterruptedException {
        long nanos = TimeUnit.NANOSECONDS.convert(deadline);
        return new HostRank(tasks, Lobby.join(ByteBuffer.wrap(root).getLong(), rank, size, nanos), rank);
    }
}
