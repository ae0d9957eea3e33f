package org.backplane.worker.wire;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/** Writes the values of one message. A subclass decides what becomes of those that are not copied. */
public abstract class ValueWriter {
    /** Also what stops a list that holds itself. */
    static final int DEEPEST = 200;

    protected final Schema schema;
    protected final Output out = new Output();
    private int depth;

    protected ValueWriter(Schema schema) {
        this.schema = schema;
    }

    /** Returns the segment's index among those of this message. */
    protected abstract int addSegment(MemorySegment segment);

    /** Writes what {@link ValueReader#readReference} reads. */
    protected abstract void writeReference(Object object);

    /** Returns the reference to write in place of an exception that came from the other process, or null. */
    protected abstract @Nullable Object originalOf(Throwable thrown);

    /** Returns whether the other process should be able to send an exception back as the same object. */
    protected abstract boolean keepsExceptions();

    /** Hears of each value that is copied and can be closed, such as a tensor. */
    protected abstract void copied(AutoCloseable value);

    /**
     * Writes any value.
     *
     * @throws IllegalArgumentException if it cannot cross
     */
    public final void write(@Nullable Object value) {
        if (++depth > DEEPEST) {
            throw new IllegalArgumentException("values are nested more than " + DEEPEST + " deep, or one holds itself");
        }
        switch (value) {
            case null -> Tag.NULL.writeTo(out);
            case Long number -> Tag.LONG.writeTo(out).putLong(number);
            case Integer number -> Tag.INT.writeTo(out).putInt(number);
            case Double number -> Tag.DOUBLE.writeTo(out).putLong(Double.doubleToRawLongBits(number));
            case Float number -> Tag.FLOAT.writeTo(out).putInt(Float.floatToRawIntBits(number));
            case Boolean flag -> Tag.BOOLEAN.writeTo(out).putBoolean(flag);
            case Byte number -> Tag.BYTE.writeTo(out).putByte(number);
            case Short number -> Tag.SHORT.writeTo(out).putInt(number);
            case Character letter -> Tag.CHAR.writeTo(out).putInt(letter);
            case String text -> Tag.STRING.writeTo(out).putString(text);
            case MemorySegment segment -> Tag.SEGMENT.writeTo(out).putInt(addSegment(segment));
            case SortedSet<?> items when items.comparator() == null -> writeItems(Tag.SORTED_SET, items);
            case Set<?> items -> writeItems(Tag.SET, items);
            case Collection<?> items -> writeItems(Tag.LIST, items);
            case SortedMap<?, ?> map when map.comparator() == null -> writeEntries(Tag.SORTED_MAP, map);
            case Map<?, ?> map -> writeEntries(Tag.MAP, map);
            case Throwable thrown -> writeException(thrown);
            case Enum<?> constant -> writeObject(constant.getDeclaringClass(), value);
            case Path _ -> writeObject(Path.class, value);
            default -> writeObject(value.getClass(), value);
        }
        depth--;
    }

    /** Writes some values after their number. */
    public final void writeAll(@Nullable Object[] values) {
        out.putInt(values.length);
        for (Object value : values) {
            write(value);
        }
    }

    private void writeItems(Tag tag, Collection<?> items) {
        tag.writeTo(out);
        writeAll(items.toArray());
    }

    private void writeEntries(Tag tag, Map<?, ?> map) {
        List<@Nullable Object> flat = new ArrayList<>();
        map.forEach((key, value) -> {
            flat.add(key);
            flat.add(value);
        });
        writeItems(tag, flat);
    }

    private void writeObject(Class<?> type, Object value) {
        Form form = schema.formOf(type);
        if (form != null) {
            schema.writeClass(type, Tag.VALUE.writeTo(out));
            if (value instanceof AutoCloseable closeable) {
                copied(closeable);
            }
            writeAll(form.split(value));
        } else if (type.isArray()) {
            writeArray(value);
        } else {
            Tag.REFERENCE.writeTo(out);
            writeReference(value);
        }
    }

    private void writeArray(Object array) {
        schema.writeClass(array.getClass().getComponentType(), Tag.ARRAY.writeTo(out));
        PrimitiveArrays.memoryOf(array).ifPresentOrElse(out::putBytes, () -> {
            out.putInt(Array.getLength(array));
            for (int i = 0; i < Array.getLength(array); i++) {
                write(Array.get(array, i));
            }
        });
    }

    private void writeException(Throwable thrown) {
        Object original = originalOf(thrown);
        if (original != null) {
            write(original);
            return;
        }
        Tag.EXCEPTION.writeTo(out);
        Exceptions.write(thrown, this, depth < Exceptions.DEEPEST_CAUSE);
        if (keepsExceptions()) {
            Tag.REFERENCE.writeTo(out);
            writeReference(thrown);
        } else {
            write(null);
        }
    }
}
