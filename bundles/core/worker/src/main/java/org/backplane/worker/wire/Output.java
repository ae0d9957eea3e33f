package org.backplane.worker.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The bytes of a message that is being written. */
public final class Output {
    /** The most bytes in one message. Memory segments do not count, since large ones go by shared memory. */
    public static final int LARGEST = 256 << 20;

    private ByteBuffer buffer = ByteBuffer.allocate(128).order(ByteOrder.nativeOrder());

    /** Makes an empty one. */
    public Output() {}

    public void putByte(int value) {
        room(Byte.BYTES).put((byte) value);
    }

    public void putBoolean(boolean value) {
        putByte(value ? 1 : 0);
    }

    public void putInt(int value) {
        room(Integer.BYTES).putInt(value);
    }

    public void putLong(long value) {
        room(Long.BYTES).putLong(value);
    }

    public void putString(String text) {
        putBytes(MemorySegment.ofArray(text.getBytes(UTF_8)));
    }

    /** Writes bytes after their number. */
    public void putBytes(MemorySegment bytes) {
        room(Integer.BYTES + bytes.byteSize()).putInt((int) bytes.byteSize());
        MemorySegment.ofBuffer(buffer).copyFrom(bytes);
        buffer.position(buffer.position() + (int) bytes.byteSize());
    }

    /** Returns what has been written. */
    public ByteBuffer bytes() {
        return ByteBuffer.wrap(buffer.array(), 0, buffer.position());
    }

    private ByteBuffer room(long bytes) {
        if (bytes > buffer.remaining()) {
            long needed = buffer.position() + bytes;
            if (needed > LARGEST) {
                throw new IllegalArgumentException(
                        "the values of a call to a worker may take 256 MiB: pass bulk data as a MemorySegment");
            }
            int capacity = Math.clamp(2L * buffer.capacity(), (int) needed, LARGEST);
            buffer = ByteBuffer.allocate(capacity).order(buffer.order()).put(buffer.flip());
        }
        return buffer;
    }
}
