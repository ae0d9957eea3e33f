package org.backplane.benchmarks.module;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.backplane.benchmarks.Adders;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;

/**
 * Four modules in a running Felix, called in every way there is. With only one way, the JIT compiler would leave out
 * the others' code, and flatter the call.
 */
public final class LoadedKernels {
    public static final Path LIBRARY = Adders.RUN.resolve("kernels/libadd_tensors.so");
    private static final List<String> NAMES = List.of("kernels-1", "kernels-2", "kernels-3", "kernels-4");
    /** The module that is measured. */
    public static final String NAME = NAMES.getLast();

    private static final Duration SPELL = Duration.ofSeconds(2);

    public final Tensor a = Tensor.copyOf(new float[] {20});
    public final Tensor b = Tensor.copyOf(new float[] {22});
    public final Tensor c = Tensor.allocate(DataType.FLOAT32, 1);
    public final Modules modules;
    public final Kernels typed;
    public final KernelFunction dynamic;

    private record Handles(Kernels typed, KernelFunction add, KernelFunction first) {
        static Handles of(KernelModule module) {
            return new Handles(module.bind(Kernels.class), module.function("add"), module.function("first"));
        }
    }

    /** Loads and uses them. The container must share the package of {@link Modules}. */
    public LoadedKernels(Container container) throws Exception {
        container.built("backplane-module-api");
        container.built("backplane-module-tvm-ffi");
        modules = container.service(Modules.class);
        List<Handles> all = new ArrayList<>();
        for (String name : NAMES) {
            modules.load(name, LIBRARY);
            all.add(Handles.of(modules.module(name)));
        }
        typed = all.getLast().typed();
        dynamic = all.getLast().add();
        try (KernelModule following = modules.module(NAMES.getFirst());
                KernelModule pinned = following.pin()) {
            Handles staying = Handles.of(pinned);
            all.add(staying);
            useAll(all);
            staying.add().close();
            staying.first().close();
        }
    }

    public static void compile(Path library) throws IOException, InterruptedException {
        CCompiler.compile("add_tensors.c", library);
    }

    private void useAll(List<Handles> all) throws Exception {
        Runnable round = () -> all.forEach(this::use);
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            for (long start = System.nanoTime(); System.nanoTime() - start < SPELL.toNanos(); ) {
                round.run();
                virtual.submit(round).get();
            }
        }
    }

    private void use(Handles handles) {
        try (Arena arena = Arena.ofConfined()) {
            Tensor closeable = Tensor.of(arena.allocate(JAVA_FLOAT), DataType.FLOAT32, 1);
            for (int i = 0; i < 20; i++) {
                for (Tensor sum : List.of(c, closeable)) {
                    handles.typed().add(a, b, sum);
                    handles.add().call(a, b, sum);
                    requireSum(sum.toFloats()[0]);
                }
                requireSum((double) handles.typed().first(42));
                requireSum(handles.typed().first(42.0, a));
                requireSum(Double.parseDouble(handles.typed().first("42")));
                requireSum((Double) requireNonNull(handles.first().call(42.0, a)));
            }
            handles.first().call();
            throw new IllegalStateException("a call with no argument did not fail");
        } catch (KernelException _) {
            // Applications see errors too.
        }
    }

    public static void requireSum(double sum) {
        if (sum != 42) {
            throw new IllegalStateException("the kernel gave " + sum);
        }
    }
}
