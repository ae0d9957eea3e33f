package org.backplane.benchmarks.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.backplane.api.BackendResolver;
import org.backplane.benchmarks.Adders;
import org.backplane.benchmarks.adder.Adder;
import org.backplane.benchmarks.module.LoadedKernels;
import org.backplane.module.Modules;
import org.backplane.testkit.Container;
import org.osgi.framework.BundleException;

/** A framework with a backend and a module, either of which it swaps between two files as fast as it can. */
public final class Swappers implements AutoCloseable {
    enum Kind {
        BACKEND,
        MODULE
    }

    private static final List<Path> BACKENDS = List.of(Adders.LIBRARY, Adders.RUN.resolve("adder-next/libadd.so"));
    private static final List<Path> MODULES =
            List.of(LoadedKernels.LIBRARY, Adders.RUN.resolve("kernels-next/libadd_tensors.so"));

    private final Container container;
    private final BackendResolver resolver;
    private final Adder adder;
    private final LoadedKernels kernels;
    private int next;

    Swappers(String folder) throws Exception {
        container = new Container(Adders.RUN.resolve(folder), Map.of(), Adder.class, Modules.class);
        resolver = container.resolver();
        adder = new Adders(container).lasting();
        kernels = new LoadedKernels(container);
    }

    static void compile() throws IOException, InterruptedException {
        for (int i = 0; i < BACKENDS.size(); i++) {
            Adders.compile(BACKENDS.get(i));
            LoadedKernels.compile(MODULES.get(i));
        }
    }

    /** The control's process: it reads a kind and a duration from each line, swaps for so long, and answers the count. */
    public static void main(String[] arguments) throws Exception {
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Swappers swappers = new Swappers("control-framework")) {
            for (String line = orders.readLine(); line != null; line = orders.readLine()) {
                String[] words = line.split(" ", -1);
                System.out.println(swappers.swap(Kind.valueOf(words[0]), Duration.parse(words[1])));
            }
        }
    }

    /** Returns a call into what is swapped, which takes the steps of work. */
    IntConsumer call(Kind kind) {
        return kind == Kind.BACKEND ? adder::work : kernels.typed::work;
    }

    /** Returns how many swaps it has made in that time. */
    int swap(Kind kind, Duration time) {
        int first = next;
        for (long start = System.nanoTime(); System.nanoTime() - start < time.toNanos(); next++) {
            if (kind == Kind.BACKEND) {
                resolver.swap(Adders.SERVING, BACKENDS.get(next % BACKENDS.size()));
            } else {
                kernels.modules.load(LoadedKernels.NAME, MODULES.get(next % MODULES.size()));
            }
        }
        return next - first;
    }

    @Override
    public void close() throws BundleException {
        container.close();
    }
}
