package org.backplane.transfer.spi;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.Optional;
import org.backplane.api.BackendRetiredException;
import org.backplane.device.Device;
import org.backplane.spi.Hold;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.Region;

/** The bytes behind a region. They are valid while an engine has them registered. It is thread-safe. */
public abstract sealed class Memory permits HostMemory, BufferMemory, FileMemory {
    private static final long STAGING_BYTES = 4 << 20;

    private final MemoryKind kind;
    private final long address;
    private final long byteSize;

    private volatile WeakReference<Region> region = new WeakReference<>(null);

    Memory(MemoryKind kind, long address, long byteSize) {
        this.kind = kind;
        this.address = address;
        this.byteSize = byteSize;
    }

    public final MemoryKind kind() {
        return kind;
    }

    /** Unsafe: returns where it starts, which is valid while it is registered. */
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

    /**
     * Keeps it registered, unless its region is closed. This is for an engine that reaches into another's memory, since
     * an operation's own is held for it.
     */
    public final Optional<Hold<?>> hold() {
        try {
            return Optional.ofNullable(region.get()).map(handle -> Hold.on(handle, Region.class));
        } catch (IllegalStateException | BackendRetiredException closed) {
            return Optional.empty();
        }
    }

    /** Copies a range to memory of any kind. The caller holds both, and has checked the range. */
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

    final void belongTo(Region handle) {
        region = new WeakReference<>(handle);
    }

    final void closeRegion() {
        requireNonNull(region.get()).close();
    }

    abstract void read(long offset, MemorySegment to);

    abstract void write(long offset, MemorySegment from);

    /** Gives the bytes back to their owner. It is called once. */
    abstract void release();
}
