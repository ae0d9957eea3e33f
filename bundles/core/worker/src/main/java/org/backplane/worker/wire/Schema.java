package org.backplane.worker.wire;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.backplane.api.AlsoCarries;
import org.backplane.api.Finding;
import org.backplane.api.LiveObject;
import org.jspecify.annotations.Nullable;

/**
 * The classes and methods that a message may name: those that can be reached from the signatures of some interfaces.
 * Each process derives it from the same class files, so a contract needs no generated code to cross, and a worker cannot
 * have its parent make or call anything else. It is thread-safe.
 */
public final class Schema {
    /** What {@link ValueWriter} knows by itself. */
    private static final Set<Class<?>> BASIC = Set.of(
            Object.class,
            Void.class,
            Boolean.class,
            Byte.class,
            Short.class,
            Character.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            Number.class,
            String.class,
            MemorySegment.class,
            Collection.class,
            List.class,
            Set.class,
            SortedSet.class,
            Map.class,
            SortedMap.class,
            CompletionStage.class,
            CompletableFuture.class);

    /**
     * A method of an interface that crosses by reference.
     *
     * @param obstacle why it cannot be called in the other process
     */
    public record Operation(long key, Method method, Optional<String> obstacle) {}

    private final Map<Long, Class<?>> classes = new ConcurrentHashMap<>();
    private final Map<Class<?>, Long> keys = new ConcurrentHashMap<>();
    private final Map<Class<?>, Form> forms = new ConcurrentHashMap<>();
    private final Set<Class<?>> interfaces = ConcurrentHashMap.newKeySet();
    private final Map<Method, Operation> operations = new ConcurrentHashMap<>();
    private final Map<Long, Operation> operationsByKey = new ConcurrentHashMap<>();

    /** Makes a schema of the types that always cross. */
    public Schema() {
        BASIC.forEach(this::name);
        add(List.of(Finding.class));
        add(BuiltInForms.ALL.keySet());
    }

    /** Adds types, with all that they refer to. It returns a sentence for each abstract method that cannot cross. */
    public synchronized List<String> add(Collection<Class<?>> types) {
        Walk walk = new Walk();
        types.forEach(walk::obstacleOf);
        return walk.faults.stream().distinct().sorted().toList();
    }

    /** One visit of each type that can be reached. */
    private final class Walk {
        private final Map<Type, Optional<String>> seen = new HashMap<>();
        private final List<String> faults = new ArrayList<>();

        /** Registers a type, and returns the name of the class within it that cannot cross. */
        Optional<String> obstacleOf(Type type) {
            Optional<String> obstacle = seen.putIfAbsent(type, Optional.empty());
            if (obstacle == null) {
                obstacle = switch (type) {
                    case ParameterizedType generic ->
                        obstacleOf(generic.getRawType()).or(() -> among(List.of(generic.getActualTypeArguments())));
                    case GenericArrayType array -> obstacleOf(array.getGenericComponentType());
                    case WildcardType wildcard ->
                        among(List.of(wildcard.getUpperBounds())).or(() -> among(List.of(wildcard.getLowerBounds())));
                    case TypeVariable<?> variable -> among(List.of(variable.getBounds()));
                    default -> visit((Class<?>) type);
                };
                seen.put(type, obstacle);
            }
            return obstacle;
        }

        private Optional<String> among(List<? extends Type> types) {
            return types.stream().flatMap(type -> obstacleOf(type).stream()).findFirst();
        }

        private Optional<String> visit(Class<?> type) {
            name(type);
            AlsoCarries others = type.getAnnotation(AlsoCarries.class);
            if (others != null) {
                Stream.of(others.value()).forEach(this::obstacleOf);
            }
            if (type.isPrimitive() || BASIC.contains(type) || Throwable.class.isAssignableFrom(type)) {
                return Optional.empty();
            }
            if (type.isArray()) {
                return obstacleOf(type.getComponentType());
            }
            Optional<Form> form = Form.of(type);
            if (form.isPresent()) {
                forms.put(type, form.get());
                return among(form.get().parts());
            }
            if (type.isSealed() && !type.getModule().isNamed() && Modifier.isAbstract(type.getModifiers())) {
                return among(List.of(type.getPermittedSubclasses()));
            }
            return isCallable(type) ? visitMethods(type) : Optional.of(type.getName());
        }

        /** Of the JDK's own interfaces, only those that are mere behaviour cross by reference. */
        private static boolean isCallable(Class<?> type) {
            return type.isInterface()
                    && (!type.getModule().isNamed()
                            || type.isAnnotationPresent(FunctionalInterface.class)
                            || type == AutoCloseable.class
                            || type == Iterator.class);
        }

        private Optional<String> visitMethods(Class<?> type) {
            try {
                for (Method method : type.getMethods()) {
                    boolean ofJdk = method.getDeclaringClass().getModule().isNamed();
                    if (!Modifier.isStatic(method.getModifiers()) && !(ofJdk && method.isDefault())) {
                        visitMethod(type, method);
                    }
                }
            } catch (LinkageError _) {
                return Optional.of(type.getName()); // It names a package that is optional, and absent.
            }
            interfaces.add(type);
            return Optional.empty();
        }

        private void visitMethod(Class<?> type, Method method) {
            String name = type.getSimpleName() + "." + method.getName();
            Optional<String> obstacle;
            if (type.isAnnotationPresent(LiveObject.class) && method.getName().startsWith("unsafe")) {
                obstacle = Optional.of(name + " deals in addresses, which mean nothing in another process");
            } else {
                obstacle = among(List.of(method.getGenericParameterTypes()))
                        .or(() -> obstacleOf(method.getGenericReturnType()))
                        .map(other -> name + " uses " + other + ", which cannot cross to another process");
                obstacle.filter(_ -> !method.isDefault()).ifPresent(faults::add);
            }
            method.trySetAccessible();
            Operation operation = new Operation(keyOf(method.toString()), method, obstacle);
            operations.put(method, operation);
            operationsByKey.put(operation.key(), operation);
        }
    }

    private void name(Class<?> type) {
        long key = keyOf(type.getName());
        keys.put(type, key);
        classes.put(key, type);
    }

    /** The 64-bit FNV-1a hash stands for a name, so the processes need agree on no order. */
    private static long keyOf(String name) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < name.length(); i++) {
            hash = (hash ^ name.charAt(i)) * 0x100000001b3L;
        }
        return hash;
    }

    /** Writes a class, or {@code Object} in place of one that is not in the schema. */
    public void writeClass(Class<?> type, Output out) {
        Long key = keys.get(type);
        out.putLong(key == null ? keyOf(Object.class.getName()) : key);
    }

    public Class<?> readClass(Input in) {
        Class<?> type = classes.get(in.getLong());
        if (type == null) {
            throw new MalformedMessageException("it names an unknown class");
        }
        return type;
    }

    /** Returns nothing for a method of {@code Object}, or a default one of the JDK. Those run where they are called. */
    public Optional<Operation> operationOf(Method method) {
        return Optional.ofNullable(operations.get(method));
    }

    public Method readMethod(Input in) {
        Operation operation = operationsByKey.get(in.getLong());
        if (operation == null || operation.obstacle().isPresent()) {
            throw new MalformedMessageException("it names an unknown method");
        }
        return operation.method();
    }

    @Nullable
    Form formOf(Class<?> type) {
        return forms.get(type);
    }

    /** Returns those of the schema's interfaces that an object implements. */
    public List<Class<?>> interfacesOf(Object object) {
        return interfaces.stream().filter(type -> type.isInstance(object)).toList();
    }

    /** Reads an object's interfaces, and returns the narrowest. The sender may have an optional one that is absent here. */
    public List<Class<?>> readInterfaces(Input in) {
        Set<Class<?>> all = new LinkedHashSet<>();
        for (int count = in.getCount(); count > 0; count--) {
            Optional.ofNullable(classes.get(in.getLong()))
                    .filter(interfaces::contains)
                    .ifPresent(all::add);
        }
        return all.stream()
                .filter(type -> all.stream().noneMatch(other -> other != type && type.isAssignableFrom(other)))
                .toList();
    }

    /** Finds an exception's class as the schema's interfaces would, and runs none of its code. */
    Optional<Class<? extends Throwable>> exceptionNamed(String name) {
        return Stream.concat(Stream.of(Finding.class), interfaces.stream())
                .map(Class::getClassLoader)
                .distinct()
                .flatMap(loader -> load(name, loader).stream())
                .findFirst();
    }

    private static Optional<Class<? extends Throwable>> load(String name, @Nullable ClassLoader loader) {
        try {
            return Optional.of(Class.forName(name, false, loader).asSubclass(Throwable.class));
        } catch (ClassNotFoundException | ClassCastException | LinkageError _) {
            return Optional.empty();
        }
    }
}
