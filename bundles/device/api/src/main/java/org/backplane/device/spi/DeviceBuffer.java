package org.backplane.device.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackplaneException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.spi.DeviceDriver.Memory;
import org.backplane.runtime.Ffm;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The checked buffer: an allocation of either kind, adopted memory, or a slice of one of those. */
final class DeviceBuffer implements PinnedBuffer, StreamResource {
    /** How long a pinned buffer waits for an operation that the JDK is running on its segment, such as a read. */
    private static final Duration SEGMENT_PATIENCE = Duration.ofSeconds(10);

    private final Site site;
    private final Owner slices;
    private final Memory memory;
    private final long address;
    private final long bytes;
    private final PendingWork pendingWork;
    private final Runnable release;
    private @Nullable Arena view;
    private volatile Runnable afterRelease = () -> {};

    private DeviceBuffer(
            Site site,
            Owner slices,
            Memory memory,
            long address,
            long bytes,
            PendingWork pendingWork,
            Runnable release) {
        this.site = site;
        this.slices = slices;
        this.memory = memory;
        this.address = address;
        this.bytes = bytes;
        this.pendingWork = pendingWork;
        this.release = release;
    }

    static DeviceBuffer allocate(Site site, Owner slices, Memory memory, long bytes) {
        long address = bytes == 0 ? 0 : site.blocking(() -> site.driver().allocate(memory, bytes));
        PendingWork work = new PendingWork();
        return new DeviceBuffer(site, slices, memory, address, bytes, work, () -> {
            work.await();
            if (bytes > 0) {
                site.runBlocking(() -> site.driver().free(memory, address));
            }
        });
    }

    static DeviceBuffer adopt(Site site, Owner slices, long address, long bytes) {
        PendingWork work = new PendingWork();
        return new DeviceBuffer(site, slices, Memory.DEVICE, address, bytes, work, work::await);
    }

    Memory memory() {
        return memory;
    }

    void afterRelease(Runnable action) {
        afterRelease = action;
    }

    void requireReachableFrom(Device user) {
        Site.requireBackend(device(), user, "buffer");
        if (memory == Memory.DEVICE) {
            Site.requireDevice(device(), user, "buffer");
        }
    }

    /** Returns the address of a range inside this buffer. */
    long address(long offset, long size) {
        if (offset < 0 || size < 0 || size > bytes - offset) {
            throw new IndexOutOfBoundsException(
                    "%d bytes at offset %d are not inside a buffer of %d bytes: use a larger buffer or a smaller range"
                            .formatted(size, offset, bytes));
        }
        return address + offset;
    }

    @Override
    public PendingWork pendingWork() {
        return pendingWork;
    }

    @Override
    public Device device() {
        return site.device();
    }

    @Override
    public long byteSize() {
        return bytes;
    }

    @Override
    public boolean isPinned() {
        return memory == Memory.HOST;
    }

    @Override
    public Buffer slice(long offset, long size) {
        long start = address(offset, size);
        return slices.own(
                Buffer.class, _ -> new DeviceBuffer(site, slices, memory, start, size, pendingWork, () -> {}));
    }

    @Override
    public long unsafeAddress() {
        return address;
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The arena ends in close().
    public synchronized MemorySegment segment() {
        if (view == null) {
            view = Arena.ofShared();
        }
        return Ffm.unsafeSegment(address, bytes, view);
    }

    @Override
    public void close() {
        Arena open;
        synchronized (this) {
            open = view;
        }
        if (open != null) {
            closeView(open);
        }
        release.run();
        afterRelease.run();
    }

    private static void closeView(Arena view) {
        long start = System.nanoTime();
        while (true) {
            try {
                view.close();
                return;
            } catch (IllegalStateException inUse) {
                if (System.nanoTime() - start > SEGMENT_PATIENCE.toNanos()) {
                    throw new BackplaneException(
                            "a pinned buffer is not freed, since I/O or a native call still uses its segment: end that first",
                            inUse);
                }
                LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
            }
        }
    }
}
