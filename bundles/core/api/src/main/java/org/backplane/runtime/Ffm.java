package org.backplane.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** What generated bindings share. All restricted FFM calls are here, so that generated code compiles with no warning. */
public final class Ffm {
    private Ffm() {}

    /** Returns a handle that takes the function's address first, so that one constant serves every generation. */
    @SuppressWarnings("restricted")
    public static MethodHandle downcall(FunctionDescriptor descriptor, boolean leaf) {
        Linker linker = Linker.nativeLinker();
        return leaf
                ? linker.downcallHandle(descriptor, Linker.Option.critical(true))
                : linker.downcallHandle(descriptor);
    }

    /** Returns the failure in a form that can be thrown anywhere. An {@link Error} is thrown at once. */
    public static RuntimeException unchecked(Throwable failure) {
        return switch (failure) {
            case RuntimeException e -> e;
            case Error e -> throw e;
            default -> new BackplaneException(failure.toString(), failure);
        };
    }

    /** Copies text for C. */
    public static MemorySegment string(Arena arena, String text) {
        return arena.allocateFrom(withoutNul(text));
    }

    /** Unsafe: reads the string at a pointer. */
    @SuppressWarnings("restricted")
    public static String unsafeString(MemorySegment pointer) {
        return nonNull(pointer).reinterpret(Long.MAX_VALUE).getString(0);
    }

    /** Unsafe: gives a pointer the size of the struct that it points to. */
    @SuppressWarnings("restricted")
    public static MemorySegment unsafeStruct(MemorySegment pointer, long size) {
        return nonNull(pointer).reinterpret(size);
    }

    /** Unsafe: returns native memory as a segment that can be used until the arena is closed. */
    @SuppressWarnings("restricted")
    public static MemorySegment unsafeSegment(long address, long bytes, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** Unsafe: reads the string at a pointer, or null for {@code NULL}. */
    public static @Nullable String unsafeStringOrNull(MemorySegment pointer) {
        return pointer.address() == 0 ? null : unsafeString(pointer);
    }

    /** Checks the pointer that a callback returns. FFM would refuse a bad one past the guard, which ends the JVM. */
    public static MemorySegment callbackResult(@Nullable MemorySegment pointer) {
        if (pointer != null && !pointer.isNative()) {
            throw new IllegalArgumentException("a callback cannot return a heap segment: allocate it in an Arena");
        }
        return MemorySegment.ofAddress(pointer == null ? 0 : pointer.address());
    }

    /** Reads a {@code char[n]} field, which has no NUL when it is full. */
    public static String readChars(MemorySegment field) {
        byte[] bytes = field.toArray(JAVA_BYTE);
        int length = 0;
        while (length < bytes.length && bytes[length] != 0) {
            length++;
        }
        return new String(bytes, 0, length, UTF_8);
    }

    /** Fills a {@code char[n]} field of a zeroed struct. */
    public static void writeChars(MemorySegment field, String text, String name) {
        byte[] bytes = withoutNul(text).getBytes(UTF_8);
        if (bytes.length >= field.byteSize()) {
            throw new IllegalArgumentException("%s has room for %d bytes of UTF-8, and got %d: shorten it"
                    .formatted(name, field.byteSize() - 1, bytes.length));
        }
        field.copyFrom(MemorySegment.ofArray(bytes));
    }

    /** Fills an array field of a struct. */
    public static void writeArray(MemorySegment field, MemorySegment array, long elementSize, String name) {
        if (array.byteSize() != field.byteSize()) {
            throw new IllegalArgumentException("%s must have %d elements, and has %d"
                    .formatted(name, field.byteSize() / elementSize, array.byteSize() / elementSize));
        }
        field.copyFrom(array);
    }

    private static String withoutNul(String text) {
        int index = text.indexOf('\0');
        if (index >= 0) {
            throw new IllegalArgumentException(
                    "the text has a NUL character at index " + index + ", where C would cut it off: remove it");
        }
        return text;
    }

    private static MemorySegment nonNull(MemorySegment pointer) {
        if (pointer.address() == 0) {
            throw new BackplaneException("the library gave NULL where its binding does not say @Nullable");
        }
        return pointer;
    }
}
