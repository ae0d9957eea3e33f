package org.backplane.nvidia.cudnn;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.backplane.api.BackplaneException;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.DescriptorType;

/** The calls on one native descriptor, with values in Java's types. Handles and descriptors are {@code Long} addresses. */
record RawDescriptor(CudnnCalls calls, DescriptorType type, long address) implements AutoCloseable {
    static RawDescriptor create(CudnnCalls calls, DescriptorType type) {
        long[] made = new long[1];
        calls.check(
                "cudnnBackendCreateDescriptor",
                type,
                calls.binding().cudnnBackendCreateDescriptor(type.number(), made));
        return new RawDescriptor(calls, type, made[0]);
    }

    void set(Attribute<?> attribute, List<?> values) {
        try (Arena arena = Arena.ofConfined()) {
            int status = calls.binding()
                    .cudnnBackendSetAttribute(
                            address,
                            attribute.number(),
                            attribute.valueType().number(),
                            values.size(),
                            encode(arena, attribute, values));
            calls.check("cudnnBackendSetAttribute", attribute, status);
        }
    }

    void finish() {
        calls.check("cudnnBackendFinalize", type, calls.binding().cudnnBackendFinalize(address));
    }

    /** Returns the most values that the attribute may have. */
    int count(Attribute<?> attribute) {
        return Math.toIntExact(get(attribute, 0, MemorySegment.NULL));
    }

    <T> List<T> read(Attribute<T> attribute, int capacity) {
        Class<T> javaType = attribute.valueType().javaType();
        ValueLayout layout = layoutOf(javaType);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment values = arena.allocate(layout, capacity);
            long count = Math.min(capacity, get(attribute, capacity, values));
            return LongStream.range(0, count)
                    .mapToObj(i -> layout.varHandle().get(values, i * layout.byteSize()))
                    .map(value -> javaType.cast(javaType == DataType.class ? dataType((Integer) value) : value))
                    .toList();
        }
    }

    /** Has cuDNN fill in descriptors, and returns how many of them it did. */
    int readInto(Attribute<?> attribute, List<Long> descriptors) {
        try (Arena arena = Arena.ofConfined()) {
            return (int) Math.min(
                    descriptors.size(), get(attribute, descriptors.size(), encode(arena, attribute, descriptors)));
        }
    }

    private long get(Attribute<?> attribute, long capacity, MemorySegment values) {
        long[] count = {capacity};
        int status = calls.binding()
                .cudnnBackendGetAttribute(
                        address, attribute.number(), attribute.valueType().number(), capacity, count, values);
        calls.check("cudnnBackendGetAttribute", attribute, status);
        return count[0];
    }

    @Override
    public void close() {
        calls.check("cudnnBackendDestroyDescriptor", type, calls.binding().cudnnBackendDestroyDescriptor(address));
    }

    private static MemorySegment encode(Arena arena, Attribute<?> attribute, List<?> values) {
        ValueLayout layout = layoutOf(attribute.valueType().javaType());
        MemorySegment memory = arena.allocate(layout, values.size());
        for (int i = 0; i < values.size(); i++) {
            Object value =
                    values.get(i) instanceof DataType dataType ? Integer.valueOf(dataType.number()) : values.get(i);
            layout.varHandle().set(memory, i * layout.byteSize(), value);
        }
        return memory;
    }

    private static ValueLayout layoutOf(Class<?> javaType) {
        if (javaType == Integer.class || javaType == DataType.class) {
            return ValueLayout.JAVA_INT;
        } else if (javaType == Float.class) {
            return ValueLayout.JAVA_FLOAT;
        } else if (javaType == Double.class) {
            return ValueLayout.JAVA_DOUBLE;
        } else if (javaType == Boolean.class) {
            return ValueLayout.JAVA_BOOLEAN;
        }
        return javaType == Byte.class ? ValueLayout.JAVA_BYTE : ValueLayout.JAVA_LONG;
    }

    private static DataType dataType(int number) {
        return Arrays.stream(DataType.values())
                .filter(type -> type.number() == number)
                .findFirst()
                .orElseThrow(() -> new BackplaneException(
                        "cuDNN gave the data type " + number + ", which is newer than this backend"));
    }
}
