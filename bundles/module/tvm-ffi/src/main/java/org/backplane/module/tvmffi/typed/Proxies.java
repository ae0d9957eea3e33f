package org.backplane.module.tvmffi.typed;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Implements interfaces with method handles. {@code java.lang.reflect.Proxy} boxes every argument, and
 * {@code MethodHandleProxies} takes only one method, so the class is written here.
 *
 * <p>Each interface has one class, whose handles are constants to the JIT compiler. A thousand modules therefore share
 * its compiled code. It is a hidden class, so it goes with its last instance, and keeps neither side's bundle loaded.
 */
public final class Proxies {
    /** These refer only to the interface's own class loader. */
    private static final ClassValue<MethodHandles.Lookup> LOOKUPS = new ClassValue<>() {
        @Override
        protected MethodHandles.Lookup computeValue(Class<?> type) {
            return lookUpBeside(type);
        }
    };

    private static final Map<Class<?>, WeakReference<Class<?>>> CLASSES = new WeakHashMap<>();

    private Proxies() {}

    /** Returns the methods to implement, always in the same order. */
    public static List<Method> methodsOf(Class<?> type) {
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

    /**
     * Returns an object whose methods each call a handle with a receiver, as an {@code Object}, and their arguments.
     *
     * @param handles is asked once for all objects of the interface
     */
    static <T> T implement(Class<T> type, Function<Method, MethodHandle> handles, Function<Method, ?> receivers) {
        Object[] own = methodsOf(type).stream().map(receivers).toArray();
        try {
            return type.cast(
                    classOf(type, handles).getConstructor(Object[].class).newInstance((Object) own));
        } catch (ReflectiveOperationException | LinkageError e) {
            throw cannotImplement(type, e);
        }
    }

    private static synchronized Class<?> classOf(Class<?> type, Function<Method, MethodHandle> handles)
            throws IllegalAccessException {
        WeakReference<Class<?>> known = CLASSES.get(type);
        Class<?> written = known == null ? null : known.get();
        if (written == null) {
            // An interface of the JDK is public, and its package is closed.
            boolean open = type.getModule().isOpen(type.getPackageName(), Proxies.class.getModule());
            MethodHandles.Lookup lookup = open ? LOOKUPS.get(type) : MethodHandles.lookup();
            List<Method> methods = methodsOf(type);
            byte[] file = ProxyWriter.proxy((open ? type : Proxies.class).getName() + "$Kernels", type, methods);
            written = lookup.defineHiddenClassWithClassData(
                            file, methods.stream().map(handles).toList(), true)
                    .lookupClass();
            CLASSES.put(type, new WeakReference<>(written));
        }
        return written;
    }

    /** Only a class loader's own code may define a hidden class there, so a tiny class is put there to ask for that. */
    private static MethodHandles.Lookup lookUpBeside(Class<?> type) {
        String name = type.getName() + "$Lookup" + UUID.randomUUID().toString().replace("-", "");
        try {
            Method lookup = MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                    .defineClass(ProxyWriter.lookupSource(name))
                    .getDeclaredMethod(ProxyWriter.LOOKUP);
            lookup.setAccessible(true);
            return (MethodHandles.Lookup) requireNonNull(lookup.invoke(null));
        } catch (ReflectiveOperationException e) {
            throw cannotImplement(type, e);
        }
    }

    private static IllegalArgumentException cannotImplement(Class<?> type, Throwable cause) {
        return new IllegalArgumentException(
                "cannot implement " + type.getName() + ": open its package to Backplane", cause);
    }
}
