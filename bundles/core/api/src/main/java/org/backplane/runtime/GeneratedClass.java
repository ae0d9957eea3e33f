package org.backplane.runtime;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** The classes that the annotation processor writes: how they are named, and how the core makes one. */
public enum GeneratedClass {
    FORWARDER("_Forwarder", "@Contract", Route.class),
    HANDLE("_Handle", "@LiveObject", Handle.class),
    BINDING("_Binding", "@Binding", Linkage.class);

    /** The name of the static method that makes an instance. */
    public static final String FACTORY = "$create";

    private final String suffix;
    private final String annotation;
    private final Class<?> parameter;
    /** Finding a factory takes several times as long as making a live object. Each goes with its interface. */
    @SuppressWarnings("ImmutableEnumChecker")
    private final ClassValue<Method> factories = new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
            try {
                Method factory = load(type).getDeclaredMethod(FACTORY, parameter);
                factory.setAccessible(true);
                return factory;
            } catch (ReflectiveOperationException e) {
                throw missing(type, e);
            }
        }
    };

    GeneratedClass(String suffix, String annotation, Class<?> parameter) {
        this.suffix = suffix;
        this.annotation = annotation;
        this.parameter = parameter;
    }

    /** Returns the name of the class that is written for the interface with this binary name. */
    public String nameFor(String binaryName) {
        return binaryName.replace('$', '_') + suffix;
    }

    /**
     * Makes an instance of the class that was written for an interface.
     *
     * @throws IllegalArgumentException if there is no such class
     */
    public <T> T create(Class<T> type, Object argument) {
        try {
            return type.cast(factories.get(type).invoke(null, argument));
        } catch (InvocationTargetException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        } catch (ReflectiveOperationException e) {
            throw missing(type, e);
        }
    }

    /** Returns the hint that all forwarders of a contract share. */
    public static JitHint hintOf(Class<?> contract) {
        try {
            Field field = FORWARDER.load(contract).getDeclaredField("HINT");
            field.setAccessible(true);
            return (JitHint) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw FORWARDER.missing(contract, e);
        }
    }

    private Class<?> load(Class<?> type) throws ClassNotFoundException {
        return Class.forName(nameFor(type.getName()), false, type.getClassLoader());
    }

    private IllegalArgumentException missing(Class<?> type, Exception cause) {
        return new IllegalArgumentException(
                "%s has no generated class: mark it with %s, and compile it with the processor backplane-codegen"
                        .formatted(type.getName(), annotation),
                cause);
    }
}
