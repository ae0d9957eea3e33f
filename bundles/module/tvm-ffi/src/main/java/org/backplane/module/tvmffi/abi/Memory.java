package org.backplane.module.tvmffi.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.backplane.api.BackplaneException;

/** Unchecked access to native memory by address, which makes no segment for each pointer. */
public final class Memory {
    @SuppressWarnings("restricted")
    private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final VarHandle WORD = JAVA_LONG.varHandle();
    private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

    private Memory() {}

    public static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    public static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    public static void putInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address, value);
    }

    public static void putLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }

    public static long getVolatile(long address) {
        return (long) WORD.getVolatile(ALL, address);
    }

    public static void putRelease(long address, long value) {
        WORD.setRelease(ALL, address, value);
    }

    static boolean compareAndSet(long address, long expected, long value) {
        return WORD.compareAndSet(ALL, address, expected, value);
    }

    /** Returns the value before. */
    static long add(long address, long delta) {
        return (long) WORD.getAndAdd(ALL, address, delta);
    }

    /** Writes a {@code TVMFFIAny}. */
    public static void putAny(long slot, int type, long payload) {
        ALL.set(JAVA_LONG_UNALIGNED, slot, type);
        ALL.set(JAVA_LONG_UNALIGNED, slot + Abi.PAYLOAD, payload);
    }

    public static MemorySegment at(long address, long size) {
        if ((address == 0 && size != 0) || address < 0 || size < 0) {
            throw new BackplaneException("native code gave " + size + " bytes at the address " + address);
        }
        return ALL.asSlice(address, size);
    }

    public static byte[] bytes(long address, long size) {
        if (size > LARGEST_ARRAY) {
            throw new BackplaneException("native code gave " + size + " bytes, which is too many for a Java array");
        }
        return at(address, size).toArray(JAVA_BYTE);
    }

    public static long[] longs(long address, long count) {
        return at(address, Math.multiplyExact(count, Long.BYTES)).toArray(JAVA_LONG_UNALIGNED);
    }

    /** Reads what a {@code TVMFFIByteArray} points to. */
    public static byte[] span(long address) {
        return bytes(getLong(address), getLong(address + Long.BYTES));
    }

    public static String spanText(long address) {
        return new String(span(address), UTF_8);
    }

    /** Reads a C string. {@code NULL} is empty. */
    public static String text(long address) {
        return address == 0 ? "" : ALL.getString(address);
    }

    /** Makes a {@code TVMFFIByteArray} of a copy, with a NUL after it. */
    public static long newSpan(Arena arena, byte[] bytes) {
        long span =
                arena.allocate(Abi.SPAN_SIZE + bytes.length + 1L, Long.BYTES).address();
        fillSpan(span, MemorySegment.ofArray(bytes), bytes.length);
        return span;
    }

    public static long newSpan(Arena arena, String text) {
        return newSpan(arena, text.getBytes(UTF_8));
    }

    /** Writes a pointer and a count, and right after them the content that it points to. */
    public static void fillSpan(long span, MemorySegment content, long count) {
        putLong(span, span + Abi.SPAN_SIZE);
        putLong(span + Long.BYTES, count);
        at(span + Abi.SPAN_SIZE, content.byteSize()).copyFrom(content);
    }
}
