package org.backplane.module.tvmffi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Implements interfaces with method handles. {@code java.lang.reflect.Proxy} boxes every argument, and
 * {@code MethodHandleProxies} takes only one method, so the class is written here.
 *
 * <p>It is defined beside the interface and names only that and the JDK, so it keeps none of this bundle loaded.
 */
final class Proxies {
    private static final ClassValue<Class<?>> CLASSES = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
            return define(type);
        }
    };

    /** Those that cannot be beside their interface. As its class value, each would keep this bundle loaded. */
    private static final Map<Class<?>, Class<?>> DEFINED_HERE = new ConcurrentHashMap<>();

    /** What one method does: it calls the handle with the receiver, as an {@code Object}, and then its own arguments. */
    record Link(MethodHandle handle, Object receiver) {}

    private Proxies() {}

    /** Returns the methods to implement, always in the same order. */
    static List<Method> methodsOf(Class<?> type) {
        if (!type.isInterface() || type.isSealed()) {
            throw new IllegalArgumentException(
                    type.getName() + " cannot be bound: use an interface that is not sealed");
        }
        Map<String, Method> methods = new TreeMap<>();
        for (Method method : type.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers()) && !isObjects(method)) {
                methods.put(method.getName() + ProxyWriter.typeOf(method).descriptorString(), method);
            }
        }
        return List.copyOf(methods.values());
    }

    private static boolean isObjects(Method method) {
        return Stream.of(Object.class.getMethods())
                .anyMatch(own -> own.getName().equals(method.getName())
                        && ProxyWriter.typeOf(own).equals(ProxyWriter.typeOf(method)));
    }

    static <T> T implement(Class<T> type, Function<Method, Link> linker) {
        List<Link> links = methodsOf(type).stream().map(linker).toList();
        MethodHandle[] handles = links.stream().map(Link::handle).toArray(MethodHandle[]::new);
        Object[] receivers = links.stream().map(Link::receiver).toArray();
        Class<?> written = isOpen(type) ? CLASSES.get(type) : DEFINED_HERE.computeIfAbsent(type, Proxies::define);
        try {
            return type.cast(
                    written.getConstructor(MethodHandle[].class, Object[].class).newInstance(handles, receivers));
        } catch (ReflectiveOperationException e) {
            throw cannotImplement(type, e);
        }
    }

    /** An interface of the JDK is public, and its package is closed. */
    private static boolean isOpen(Class<?> type) {
        return type.getModule().isOpen(type.getPackageName(), Proxies.class.getModule());
    }

    private static Class<?> define(Class<?> type) {
        boolean beside = isOpen(type);
        String name = (beside ? type : Proxies.class).getName() + "$Kernels"
                + UUID.randomUUID().toString().replace("-", "");
        try {
            MethodHandles.Lookup lookup =
                    beside ? MethodHandles.privateLookupIn(type, MethodHandles.lookup()) : MethodHandles.lookup();
            return lookup.defineClass(ProxyWriter.write(name, type, methodsOf(type)));
        } catch (IllegalAccessException | LinkageError e) {
            throw cannotImplement(type, e);
        }
    }

    private static IllegalArgumentException cannotImplement(Class<?> type, Throwable cause) {
        return new IllegalArgumentException(
                "cannot implement " + type.getName() + ": open its package to Backplane", cause);
    }
}
