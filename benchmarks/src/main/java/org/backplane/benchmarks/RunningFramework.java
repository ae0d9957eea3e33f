package org.backplane.benchmarks;

import java.util.Map;
import org.backplane.benchmarks.adder.Adder;
import org.backplane.testkit.Container;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.osgi.framework.BundleException;

/** Felix with the core and the {@link Adders}, and the lasting service as a consumer holds it. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class RunningFramework {
    Adder adder;
    Adder another;
    private Container container;

    /** The same, after the serving backend's bundle was used and updated three times. */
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
        container = new Container(Adders.RUN.resolve("framework"), Map.of(), Adder.class);
        Adders adders = new Adders(container);
        for (int update = 0; update < updates(); update++) {
            adders.update();
        }
        adder = adders.lasting();
        another = adders.another();
    }

    @TearDown
    public void stop() throws BundleException {
        container.close();
    }
}
