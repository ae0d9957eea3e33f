package org.backplane.transfer.spi;

import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.spi.Hold;
import org.backplane.transfer.MemoryKind;

/** A buffer of an accelerator. */
final class BufferMemory extends Memory {
    private final Hold<Buffer> hold;
    private final Device device;

    private BufferMemory(Hold<Buffer> hold, MemoryKind kind) {
        super(kind, hold.get().unsafeAddress(), hold.get().byteSize());
        this.hold = hold;
        this.device = hold.get().device();
    }

    static BufferMemory of(Buffer buffer) {
        boolean onHost = buffer.isPinned() || buffer.device().backend().equals("host");
        try (Hold<Buffer> held = Hold.on(buffer, Buffer.class)) {
            // A lasting hold, or an update of the accelerator's bundle would wait for the region to close.
            return new BufferMemory(held.again(), onHost ? MemoryKind.HOST : MemoryKind.DEVICE);
        }
    }

    @Override
    public Optional<Device> device() {
        return kind() == MemoryKind.DEVICE ? Optional.of(device) : Optional.empty();
    }

    @Override
    void read(long offset, MemorySegment to) {
        withPart(offset, to.byteSize(), (stream, part) -> stream.copy(part, to));
    }

    @Override
    void write(long offset, MemorySegment from) {
        withPart(offset, from.byteSize(), (stream, part) -> stream.copy(from, part));
    }

    /** Adopts the range, since the caller may have closed its buffer, which then makes no slice. */
    private void withPart(long offset, long bytes, BiConsumer<Stream, Buffer> copy) {
        try (Stream stream = device.newStream();
                Buffer part = device.unsafeAdoptBuffer(unsafeAddress() + offset, bytes)) {
            copy.accept(stream, part);
        }
    }

    @Override
    void release() {
        hold.close();
    }
}
