package org.backplane.karaf;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/**
 * A Java agent that changes a few of Karaf's classes as they load, and none of its jars.
 *
 * <p>Karaf keeps the logged-in user in the access control context, which new threads inherit. From JDK 24 on there is
 * no such context, and {@code Subject.getSubject} throws. The agent moves Karaf to {@code Subject.current()}, which no
 * thread inherits, and hands the user on at just the places that {@link Rewrites} lists. Any other thread has no user,
 * and Karaf refuses it whatever needs a role. The same holds wherever a rewrite does not apply.
 */
public final class KarafAgent implements ClassFileTransformer {
    private KarafAgent() {}

    public static void premain(@Nullable String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new KarafAgent());
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] classFile) {
        if (loader == null
                || name == null
                || !(name.startsWith("org/apache/karaf/") || name.startsWith("org/apache/felix/"))) {
            return null;
        }
        try {
            return Rewrites.apply(name, classFile, loader).orElse(null);
        } catch (RuntimeException e) {
            // The JVM would drop it in silence.
            System.err.println("Backplane's agent cannot adapt " + name + ", so Karaf may refuse its users: " + e);
            return null;
        }
    }
}
