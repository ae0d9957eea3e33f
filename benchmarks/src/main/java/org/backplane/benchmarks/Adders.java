package org.backplane.benchmarks;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.backplane.api.Requirement;
import org.backplane.benchmarks.adder.Adder;
import org.backplane.benchmarks.backend.AdderProvider;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Checkout;
import org.osgi.framework.Bundle;

/**
 * Four native backends of one contract in a running Felix, used as a busy application would use them. With only one,
 * the JIT compiler would see one class at each call site and one way through each branch, and flatter the call.
 */
public final class Adders {
    /** Where the benchmarks keep their libraries and frameworks. */
    public static final Path RUN = Checkout.root().resolve("benchmarks/target/run");

    public static final Path LIBRARY = RUN.resolve("adder/libadd.so");
    /** The last has served last, and so the lasting service leads to it. */
    private static final List<String> NAMES = List.of("adder-1", "adder-2", "adder-3", "adder-4");

    public static final String SERVING = NAMES.getLast();
    /** Long enough for the JIT compiler to record each generation's classes, and to compile for them. */
    private static final Duration SPELL = Duration.ofMillis(600);

    private final Adder lasting;
    private final List<Adder> named = new ArrayList<>();
    private final Bundle serving;

    /** Installs them, and has each serve for a while. The container must share {@link Adder}'s package. */
    public Adders(Container container) throws Exception {
        container.start(new BundleBuilder("adder.api").exporting(Adder.class).build());
        List<Bundle> bundles = new ArrayList<>();
        for (String name : NAMES) {
            bundles.add(container.start(jar(name)));
            named.add(
                    container.resolver().resolve(Adder.class, Requirement.any().backend(name)));
        }
        serving = bundles.getLast();
        lasting = container.service(Adder.class);
        container.resolver().awaitBackends();
        for (String name : NAMES) {
            container.resolver().prefer(name);
            useAll();
        }
    }

    public static void compile(Path library) throws IOException, InterruptedException {
        Path include = Path.of(System.getProperty("java.home"), "include");
        CCompiler.compile("add.c", library, "-I" + include, "-I" + include.resolve("linux"));
    }

    private static byte[] jar(String name) throws Exception {
        return new BundleBuilder(name)
                .containing(AdderProvider.class)
                .carrying(LIBRARY)
                .build();
    }

    public Adder lasting() {
        return lasting;
    }

    /** Returns what a caller gets who asks for a backend that is not the best one. */
    public Adder another() {
        return named.getFirst();
    }

    /** Updates the bundle of the backend that serves, and uses them all again. */
    public void update() throws Exception {
        serving.update(new ByteArrayInputStream(jar(SERVING)));
        useAll();
    }

    /** Calls the lasting service and each backend by name, from a platform thread and a virtual one. */
    private void useAll() throws Exception {
        Runnable round = () -> {
            for (Adder adder : named) {
                use(lasting);
                use(adder);
            }
        };
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            for (long start = System.nanoTime(); System.nanoTime() - start < SPELL.toNanos(); ) {
                round.run();
                virtual.submit(round).get();
            }
        }
    }

    private static void use(Adder adder) {
        try (Adder.Token token = adder.newToken()) {
            for (int i = 0; i < 100; i++) {
                adder.work(1);
                if (adder.add(i, 1) != adder.addLeaf(1, i) || token.add(i, 1) != i + 1) {
                    throw new IllegalStateException("the calls disagree");
                }
            }
        }
    }
}
