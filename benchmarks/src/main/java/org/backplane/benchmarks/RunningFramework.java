package org.backplane.benchmarks;

import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.Map;
import org.backplane.benchmarks.adder.Adder;
import org.backplane.benchmarks.backend.AdderProvider;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Container;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** Felix with the core and the adder's two bundles, and the lasting service as a consumer holds it. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class RunningFramework {
    /** Long enough for the JIT compiler to record each generation's classes, and to compile for them. */
    private static final Duration USE_BEFORE_AN_UPDATE = Duration.ofSeconds(1);

    Adder adder;
    private Container container;

    /** The same, after the backend's bundle was used and updated three times. */
    @State(Scope.Benchmark)
    public static class Updated extends RunningFramework {
        @Override
        int updates() {
            return 3;
        }
    }

    int updates() {
        return 0;
    }

    @Setup
    public void start() throws Exception {
        container = new Container(Rivals.library().resolveSibling("framework"), Map.of(), Adder.class);
        container.start(new BundleBuilder("adder.api").exporting(Adder.class).build());
        byte[] jar = new BundleBuilder("adder")
                .containing(AdderProvider.class)
                .carrying(Rivals.library())
                .build();
        Bundle backend = container.start(jar);
        adder = container.service(Adder.class);
        for (int update = 0; update < updates(); update++) {
            long end = System.nanoTime() + USE_BEFORE_AN_UPDATE.toNanos();
            for (int i = 0; System.nanoTime() - end < 0; i++) {
                if (adder.add(i, 1) != adder.addLeaf(1, i)) {
                    throw new IllegalStateException("the two calls disagree");
                }
            }
            backend.update(new ByteArrayInputStream(jar));
        }
    }

    @TearDown
    public void stop() throws BundleException {
        container.close();
    }
}
