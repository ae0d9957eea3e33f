package org.backplane.worker.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads what an {@link Output} has written. Each method throws {@link MalformedMessageException} past the end. */
public final class Input {
    private final ByteBuffer buffer;

    public Input(ByteBuffer bytes) {
        this.buffer = bytes.order(ByteOrder.nativeOrder());
    }

    public byte getByte() {
        return having(Byte.BYTES).get();
    }

    public boolean getBoolean() {
        return getByte() != 0;
    }

    public int getInt() {
        return having(Integer.BYTES).getInt();
    }

    public long getLong() {
        return having(Long.BYTES).getLong();
    }

    /** Reads the number of items that follow. Each takes a byte at least, which bounds what a reader allocates. */
    public int getCount() {
        int count = getInt();
        having(count);
        return count;
    }

    public String getString() {
        return new String(getBytes().toArray(JAVA_BYTE), UTF_8);
    }

    /** Returns a view of the message's own bytes. */
    public MemorySegment getBytes() {
        int count = getCount();
        MemorySegment bytes = MemorySegment.ofBuffer(buffer).asSlice(0, count);
        buffer.position(buffer.position() + count);
        return bytes;
    }

    private ByteBuffer having(int bytes) {
        MalformedMessageException.check(bytes >= 0 && bytes <= buffer.remaining(), "a length leads past its end");
        return buffer;
    }
}
