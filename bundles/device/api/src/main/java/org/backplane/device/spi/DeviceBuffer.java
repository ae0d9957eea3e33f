package org.backplane.device.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackplaneException;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.spi.DeviceDriver.Memory;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.ShareableMemory;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The checked buffer: an allocation of either kind, adopted memory, or a slice of one of those. */
final class DeviceBuffer implements PinnedBuffer, StreamResource {
    /** How long a pinned buffer waits for an operation that the JDK is running on its segment, such as a read. */
    private static final Duration SEGMENT_PATIENCE = Duration.ofSeconds(10);

    private final DeviceAccess access;
    private final Owner slices;
    private final Memory memory;
    private final long address;
    private final long bytes;
    private final PendingWork pendingWork;
    private final Runnable release;
    private final @Nullable StreamOrderedAllocation ordered;
    private @Nullable Arena view;
    private volatile Runnable afterRelease = () -> {};

    private DeviceBuffer(
            DeviceAccess access,
            Owner slices,
            Memory memory,
            long address,
            long bytes,
            PendingWork pendingWork,
            @Nullable StreamOrderedAllocation ordered,
            Runnable release) {
        this.access = access;
        this.slices = slices;
        this.memory = memory;
        this.address = address;
        this.bytes = bytes;
        this.pendingWork = pendingWork;
        this.ordered = ordered;
        this.release = release;
    }

    static DeviceBuffer allocate(DeviceAccess access, Owner slices, Memory memory, long bytes) {
        Optional<ShareableMemory.Source> shared =
                memory == Memory.HOST && bytes > 0 ? ShareableMemory.inWorker() : Optional.empty();
        if (shared.isPresent()) {
            return allocateShared(access, slices, shared.get(), bytes);
        }
        long address = bytes == 0 ? 0 : access.blocking(() -> access.driver().allocate(memory, bytes));
        PendingWork work = new PendingWork();
        return new DeviceBuffer(access, slices, memory, address, bytes, work, null, () -> {
            work.await();
            if (bytes > 0) {
                access.runBlocking(() -> access.driver().free(memory, address));
            }
        });
    }

    /** Makes a worker's pinned buffer, in memory that the parent can map. */
    @SuppressWarnings("MustBeClosedChecker") // The arena ends with the buffer.
    private static DeviceBuffer allocateShared(
            DeviceAccess access, Owner slices, ShareableMemory.Source source, long bytes) {
        Arena arena = Arena.ofShared();
        try {
            long address = source.allocate(bytes, arena).address();
            if (!access.blocking(() -> access.driver().register(address, bytes))) {
                throw new UnsupportedOperationException(
                        access.device().backend()
                                + " cannot pin memory that another process shares: copy from a segment, or take it out of backplane.isolate");
            }
            PendingWork work = new PendingWork();
            return new DeviceBuffer(access, slices, Memory.HOST, address, bytes, work, null, () -> {
                work.await();
                access.runBlocking(() -> access.driver().unregister(address));
                arena.close();
            });
        } catch (RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    static DeviceBuffer allocateOn(DeviceStream stream, Owner slices, long bytes) {
        DeviceAccess access = stream.access();
        if (bytes == 0 || !access.driver().allocatesOnStreams()) {
            return allocate(access, slices, Memory.DEVICE, bytes);
        }
        StreamOrderedAllocation ordered = access.blocking(
                () -> new StreamOrderedAllocation(access, stream.unsafeHandle(), stream.synchronizer(), bytes));
        PendingWork work = new PendingWork();
        return new DeviceBuffer(
                access, slices, Memory.DEVICE, ordered.address(), bytes, work, ordered, () -> ordered.free(work));
    }

    static long checkSize(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a buffer cannot have " + bytes + " bytes: pass 0 or more");
        }
        return bytes;
    }

    static DeviceBuffer adopt(DeviceAccess access, Owner slices, long address, long bytes) {
        PendingWork work = new PendingWork();
        return new DeviceBuffer(access, slices, Memory.DEVICE, address, bytes, work, null, work::await);
    }

    Memory memory() {
        return memory;
    }

    void afterRelease(Runnable action) {
        afterRelease = action;
    }

    /** Checks that a stream's device can reach the memory, and makes the stream wait until that is allocated. */
    void prepareFor(DeviceStream user) {
        requireReachableFrom(user.device());
        orderAllocationBefore(user);
    }

    /** As {@link #prepareFor(DeviceStream)}, for work that may run on any stream of a device. */
    void prepareFor(Device user) {
        requireReachableFrom(user);
        if (ordered != null) {
            ordered.await();
        }
    }

    void orderAllocationBefore(DeviceStream user) {
        if (ordered != null) {
            ordered.orderBefore(user);
        }
    }

    private void requireReachableFrom(Device user) {
        if (!device().equals(user)) {
            DeviceAccess.requireBackend(device(), user, "buffer");
            if (memory == Memory.DEVICE && !access.driver().isReachableFrom(user.index())) {
                DeviceAccess.requireDevice(device(), user, "buffer");
            }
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
        return access.device();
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
                Buffer.class,
                _ -> new DeviceBuffer(access, slices, memory, start, size, pendingWork, ordered, () -> {}));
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
