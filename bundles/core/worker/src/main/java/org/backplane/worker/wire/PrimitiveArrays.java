package org.backplane.worker.wire;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.Optional;

/** Arrays of numbers, which are copied in bulk. */
final class PrimitiveArrays {
    private PrimitiveArrays() {}

    /** Returns an array's memory, or nothing for one of booleans or objects. */
    static Optional<MemorySegment> memoryOf(Object array) {
        return Optional.ofNullable(
                switch (array) {
                    case byte[] values -> MemorySegment.ofArray(values);
                    case short[] values -> MemorySegment.ofArray(values);
                    case char[] values -> MemorySegment.ofArray(values);
                    case int[] values -> MemorySegment.ofArray(values);
                    case long[] values -> MemorySegment.ofArray(values);
                    case float[] values -> MemorySegment.ofArray(values);
                    case double[] values -> MemorySegment.ofArray(values);
                    default -> null;
                });
    }

    /** Reads an array, or nothing at all if it is one of booleans or objects. */
    static Optional<Object> read(Class<?> component, Input in) {
        return memoryOf(Array.newInstance(component, 1)).map(element -> {
            MemorySegment bytes = in.getBytes();
            MalformedMessageException.check(bytes.byteSize() % element.byteSize() == 0, "an array ends in an element");
            Object array = Array.newInstance(component, (int) (bytes.byteSize() / element.byteSize()));
            memoryOf(array).orElseThrow().copyFrom(bytes);
            return array;
        });
    }
}
