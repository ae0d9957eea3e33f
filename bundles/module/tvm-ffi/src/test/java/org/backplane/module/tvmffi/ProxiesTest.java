package org.backplane.module.tvmffi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class ProxiesTest {
    private static Reference<ClassLoader> bindInALoaderOfItsOwn() throws Exception {
        URL[] classes = {Proxies.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classes, ClassLoader.getPlatformClassLoader())) {
            Method implement = loader.loadClass(Proxies.class.getName())
                    .getDeclaredMethod("implement", Class.class, Function.class);
            implement.setAccessible(true);
            Constructor<?> constructor = loader.loadClass(Proxies.Link.class.getName())
                    .getDeclaredConstructor(MethodHandle.class, Object.class);
            constructor.setAccessible(true);
            Object link = constructor.newInstance(
                    MethodHandles.dropArguments(MethodHandles.identity(double.class), 0, Object.class), "unused");
            Function<Method, Object> linker = _ -> link;
            DoubleUnaryOperator bound = (DoubleUnaryOperator) implement.invoke(null, DoubleUnaryOperator.class, linker);
            assertThat(bound.applyAsDouble(2)).isEqualTo(2);
            return new WeakReference<>(loader);
        }
    }

    @Test
    void anInterfaceOfTheJdkDoesNotKeepTheBundleLoaded() throws Exception {
        Reference<ClassLoader> loader = bindInALoaderOfItsOwn();

        for (int i = 0; i < 20 && loader.get() != null; i++) {
            System.gc();
        }

        assertThat(loader.get()).isNull();
    }
}
