package org.backplane.worker.wire;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.backplane.runtime.Ffm;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one class are taken apart, and made again in the other process. A value is always made by a
 * constructor or a factory of its class, so its checks hold whatever was sent.
 *
 * @param parts the declared types of the parts
 */
record Form(Class<?> type, List<? extends Type> parts, Splitter splitter, Maker maker) {
    /** The name of the nested record with which a class says how it crosses. */
    static final String NESTED = "WireForm";

    interface Splitter {
        @Nullable
        Object[] split(Object value) throws ReflectiveOperationException;
    }

    interface Maker {
        Object make(@Nullable Object[] parts) throws ReflectiveOperationException;
    }

    /** Returns the form of a class that is built in, is an enum, has a nested form, or is like a record. */
    static Optional<Form> of(Class<?> type) {
        Form builtIn = BuiltInForms.ALL.get(type);
        if (builtIn != null) {
            return Optional.of(builtIn);
        }
        if (type.isEnum()) {
            return Optional.of(ofEnum(type));
        }
        if (type.getModule().isNamed()) {
            return Optional.empty();
        }
        try {
            for (Class<?> nested : type.getDeclaredClasses()) {
                if (nested.isRecord() && nested.getSimpleName().equals(NESTED)) {
                    return Optional.of(through(nested, type));
                }
            }
            boolean plain =
                    type.isRecord() || (Modifier.isFinal(type.getModifiers()) && type.getSuperclass() == Object.class);
            return plain ? ofFields(type) : Optional.empty();
        } catch (NoSuchMethodException _) {
            return Optional.empty();
        }
    }

    private static Form ofEnum(Class<?> type) {
        Object[] constants = type.getEnumConstants();
        @SuppressWarnings("EnumOrdinal") // Both processes have the same class file.
        Splitter ordinal = value -> new Object[] {((Enum<?>) value).ordinal()};
        return new Form(type, List.of(int.class), ordinal, parts -> constants[BuiltInForms.<Integer>part(parts, 0)]);
    }

    /** A class is like a record if its fields are final, and a constructor takes them in their order. */
    @SuppressWarnings("NullAway") // A constructor takes null for a part.
    private static Optional<Form> ofFields(Class<?> type) throws NoSuchMethodException {
        List<Field> fields = Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .map(Form::opened)
                .toList();
        if (!fields.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()))) {
            return Optional.empty();
        }
        Constructor<?> constructor = opened(
                type.getDeclaredConstructor(fields.stream().map(Field::getType).toArray(Class<?>[]::new)));
        Splitter splitter = value -> {
            Object[] parts = new Object[fields.size()];
            for (int i = 0; i < parts.length; i++) {
                parts[i] = fields.get(i).get(value);
            }
            return parts;
        };
        List<Type> types = fields.stream().map(Field::getGenericType).toList();
        return Optional.of(new Form(type, types, splitter, parts -> constructor.newInstance(parts)));
    }

    private static Form through(Class<?> nested, Class<?> type) throws NoSuchMethodException {
        Form form = ofFields(nested).orElseThrow();
        Method of = opened(nested.getDeclaredMethod("of", type));
        Method restore = opened(nested.getDeclaredMethod("restore"));
        return new Form(
                type,
                form.parts,
                value -> form.split(of.invoke(null, value)),
                parts -> restore.invoke(form.make(parts)));
    }

    private static <T extends AccessibleObject> T opened(T member) {
        member.setAccessible(true);
        return member;
    }

    @Nullable
    Object[] split(Object value) {
        try {
            return splitter.split(value);
        } catch (ReflectiveOperationException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        }
    }

    /** Makes a value. What its constructor throws is thrown as it is. */
    Object make(@Nullable Object[] values) {
        try {
            return maker.make(values);
        } catch (InvocationTargetException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        } catch (ReflectiveOperationException | RuntimeException e) {
            throw new MalformedMessageException("its parts make no " + type.getName());
        }
    }
}
