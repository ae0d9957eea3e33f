package org.backplane.transfer.spi;

import java.lang.foreign.MemorySegment;
import org.backplane.transfer.MemoryKind;

/** A caller's segment. */
final class HostMemory extends Memory {
    private final MemorySegment segment;
    private final ArenaPin pin;

    private HostMemory(MemorySegment segment) {
        super(MemoryKind.HOST, segment.address(), segment.byteSize());
        this.segment = segment;
        this.pin = ArenaPin.on(segment);
    }

    static HostMemory of(MemorySegment segment) {
        if (!segment.isNative()) {
            throw new IllegalArgumentException("the heap cannot be registered, as it moves: use Arena.ofShared()");
        }
        if (segment.isReadOnly()) {
            throw new IllegalArgumentException("the segment is read-only, and peers may write: pass a writable one");
        }
        return new HostMemory(segment);
    }

    MemorySegment slice(long offset, long bytes) {
        return segment.asSlice(offset, bytes);
    }

    @Override
    void read(long offset, MemorySegment to) {
        to.copyFrom(slice(offset, to.byteSize()));
    }

    @Override
    void write(long offset, MemorySegment from) {
        slice(offset, from.byteSize()).copyFrom(from);
    }

    @Override
    void release() {
        pin.release();
    }
}
