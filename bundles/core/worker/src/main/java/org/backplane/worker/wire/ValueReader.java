package org.backplane.worker.wire;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@link ValueWriter} has written, and trusts none of it: each method throws
 * {@link MalformedMessageException}. Collections arrive unmodifiable, so that no change to one is silently lost.
 */
public abstract class ValueReader {
    protected final Schema schema;
    protected final Input in;
    private int depth;

    protected ValueReader(Schema schema, Input in) {
        this.schema = schema;
        this.in = in;
    }

    protected abstract MemorySegment segment(int index);

    protected abstract Object readReference();

    /** Hears of an exception's copy, and of the reference to the other process's original. */
    protected abstract void rememberOriginal(Throwable copy, Object original);

    /** Reads a value that must be of a type, which may be a primitive one or {@code void}. */
    public final @Nullable Object read(Class<?> type) {
        Object value = read();
        boolean fits = value == null
                ? !type.isPrimitive() || type == void.class
                : (type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type).isInstance(value);
        if (!fits) {
            throw new MalformedMessageException("a value is no " + type.getName());
        }
        return value;
    }

    private @Nullable Object read() {
        MalformedMessageException.check(++depth <= ValueWriter.DEEPEST, "its values are nested too deep");
        Object value = switch (Tag.read(in)) {
            case NULL -> null;
            case BOOLEAN -> in.getBoolean();
            case BYTE -> in.getByte();
            case SHORT -> (short) in.getInt();
            case CHAR -> (char) in.getInt();
            case INT -> in.getInt();
            case LONG -> in.getLong();
            case FLOAT -> Float.intBitsToFloat(in.getInt());
            case DOUBLE -> Double.longBitsToDouble(in.getLong());
            case STRING -> in.getString();
            case ARRAY -> readArray(schema.readClass(in));
            case LIST -> Collections.unmodifiableList(readAll(Object.class));
            case SET -> Collections.unmodifiableSet(new LinkedHashSet<>(readAll(Object.class)));
            case SORTED_SET -> readSortedSet();
            case MAP -> Collections.unmodifiableMap(readEntries());
            case SORTED_MAP -> readSortedMap();
            case VALUE -> readValue(schema.readClass(in));
            case EXCEPTION -> readException();
            case SEGMENT -> segment(in.getInt());
            case REFERENCE -> readReference();
        };
        depth--;
        return value;
    }

    /** Reads some values after their number. The list grows as they arrive, whatever number was sent. */
    final List<@Nullable Object> readAll(Class<?> type) {
        List<@Nullable Object> values = new ArrayList<>();
        for (int count = in.getCount(); count > 0; count--) {
            values.add(read(type));
        }
        return values;
    }

    private Object readArray(Class<?> component) {
        MalformedMessageException.check(component != void.class, "an array has no type");
        return PrimitiveArrays.read(component, in).orElseGet(() -> {
            List<@Nullable Object> items = readAll(component);
            Object array = Array.newInstance(component, items.size());
            for (int i = 0; i < items.size(); i++) {
                Array.set(array, i, items.get(i));
            }
            return array;
        });
    }

    private Map<@Nullable Object, @Nullable Object> readEntries() {
        List<@Nullable Object> flat = readAll(Object.class);
        MalformedMessageException.check(flat.size() % 2 == 0, "a map ends in a key");
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < flat.size(); i += 2) {
            map.put(flat.get(i), flat.get(i + 1));
        }
        return map;
    }

    private Object readSortedSet() {
        List<@Nullable Object> items = readAll(Object.class);
        return sorted(() -> Collections.unmodifiableSortedSet(new TreeSet<>(items)));
    }

    private Object readSortedMap() {
        Map<@Nullable Object, @Nullable Object> entries = readEntries();
        return sorted(() -> Collections.unmodifiableSortedMap(new TreeMap<>(entries)));
    }

    private static Object sorted(Supplier<Object> sorting) {
        try {
            return sorting.get();
        } catch (RuntimeException _) {
            throw new MalformedMessageException("a sorted collection has items with no order");
        }
    }

    private Object readValue(Class<?> type) {
        Form form = schema.formOf(type);
        if (form == null) {
            throw new MalformedMessageException(type.getName() + " is no value");
        }
        return form.make(readAll(Object.class).toArray());
    }

    private Throwable readException() {
        Throwable copy = Exceptions.read(this);
        Object original = read();
        if (original != null) {
            rememberOriginal(copy, original);
        }
        return copy;
    }
}
