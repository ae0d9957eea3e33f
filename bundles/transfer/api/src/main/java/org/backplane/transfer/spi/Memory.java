package org.backplane.transfer.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.device.Device;
import org.backplane.transfer.MemoryKind;

/** The bytes behind a region. They stay valid until every count on them is released. It is thread-safe. */
public abstract sealed class Memory permits HostMemory, BufferMemory, FileMemory {
    private static final long STAGING_BYTES = 4 << 20;

    private final AtomicInteger count = new AtomicInteger(1);
    private final MemoryKind kind;
    private final long address;
    private final long byteSize;

    Memory(MemoryKind kind, long address, long byteSize) {
        this.kind = kind;
        this.address = address;
        this.byteSize = byteSize;
    }

    public final MemoryKind kind() {
        return kind;
    }

    /** Unsafe: returns where it starts, which is valid while it has a count. */
    public final long unsafeAddress() {
        return address;
    }

    public final long byteSize() {
        return byteSize;
    }

    /** Returns its device, if it is of the kind {@link MemoryKind#DEVICE}. */
    public Optional<Device> device() {
        return Optional.empty();
    }

    /** Returns the index of its device, or 0. */
    public final int deviceIndex() {
        return kind == MemoryKind.DEVICE ? device().orElseThrow().index() : 0;
    }

    /** Takes a count, unless the last one was released. */
    public final boolean retain() {
        return count.getAndUpdate(now -> now > 0 ? now + 1 : 0) > 0;
    }

    public final void release() {
        if (count.decrementAndGet() == 0) {
            letGo();
        }
    }

    /** Copies a range to memory of any kind. The caller has a count on both, and has checked the range. */
    public final void copy(long offset, Memory to, long toOffset, long bytes) {
        if (this instanceof HostMemory host) {
            to.write(toOffset, host.slice(offset, bytes));
        } else if (to instanceof HostMemory host) {
            read(offset, host.slice(toOffset, bytes));
        } else {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment staging = arena.allocate(Math.min(bytes, STAGING_BYTES));
                for (long done = 0; done < bytes; done += STAGING_BYTES) {
                    MemorySegment part = staging.asSlice(0, Math.min(bytes - done, STAGING_BYTES));
                    read(offset + done, part);
                    to.write(toOffset + done, part);
                }
            }
        }
    }

    abstract void read(long offset, MemorySegment to);

    abstract void write(long offset, MemorySegment from);

    abstract void letGo();
}
