package org.backplane.module.tvmffi.typed;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.objectweb.asm.ClassWriter;

class ProxiesTest {
    interface Own extends DoubleUnaryOperator {}

    private static Reference<ClassLoader> bindInALoaderOfItsOwn(Class<?> type) throws Exception {
        URL[] classes = Stream.of(Proxies.class, ClassWriter.class)
                .map(each -> each.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        try (URLClassLoader loader = new URLClassLoader(classes, ClassLoader.getPlatformClassLoader())) {
            Method implement = loader.loadClass(Proxies.class.getName())
                    .getDeclaredMethod("implement", Class.class, Function.class, Function.class);
            implement.setAccessible(true);
            // As a kernel's handle does, this one refers to the bundle's classes.
            MethodHandle identity =
                    MethodHandles.dropArguments(MethodHandles.identity(double.class), 0, Object.class, Object.class);
            Function<Method, MethodHandle> handles = _ -> identity.bindTo(loader);
            Function<Method, ?> receivers = _ -> loader;
            DoubleUnaryOperator bound = (DoubleUnaryOperator) implement.invoke(null, type, handles, receivers);
            assertThat(bound.applyAsDouble(2)).isEqualTo(2);
            return new WeakReference<>(loader);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {DoubleUnaryOperator.class, Own.class})
    void anInterfaceDoesNotKeepTheBundleLoaded(Class<?> type) throws Exception {
        Reference<ClassLoader> loader = bindInALoaderOfItsOwn(type);

        for (int i = 0; i < 20 && loader.get() != null; i++) {
            System.gc();
        }

        assertThat(loader.get()).isNull();
    }
}
