package org.backplane.tests.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.backplane.api.BackendStatus;
import org.backplane.device.Accelerator;
import org.backplane.device.Stream;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.Cuda;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.testkit.Pause;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;

/**
 * The CUDA driver that tests run on: the stand-in in {@code cuda-driver}, or the host's own with
 * {@code -Dbackplane.test.gpu=true}. A JVM can load only one.
 */
public final class CudaDriver {
    private static final List<String> BUNDLES =
            List.of("backplane-device-api", "backplane-nvidia-api", "backplane-nvidia-cuda");

    private static Path standIn;

    private CudaDriver() {}

    public static boolean isReal() {
        return Boolean.getBoolean("backplane.test.gpu");
    }

    /** Returns the folder of CUDA 13's {@code cuda.h}. */
    public static Path headers() throws IOException {
        return Needs.wheel("nvidia-cuda-runtime").resolve("nvidia/cu13/include");
    }

    /** Returns the stand-in: the one that {@code backplane.cuda.library} names, or else one compiled for this JVM. */
    public static synchronized Path standIn() throws Exception {
        if (standIn == null) {
            String given = System.getProperty("backplane.cuda.library");
            Path target = Path.of("target").toAbsolutePath();
            standIn = given != null
                    ? Path.of(given)
                    : compile(Files.createTempDirectory(Files.createDirectories(target), "cuda-driver"));
        }
        return standIn;
    }

    /** Compiles the stand-in. {@code -DVERSION} and {@code -DINIT_STATUS} make other drivers of it. */
    public static Path compile(Path folder, String... flags) throws Exception {
        Needs.cCompiler();
        Path sources = Checkout.resources("nvidia").resolve("cuda-driver");
        List<String> all = new ArrayList<>(List.of("-O0", "-I" + headers(), "-I" + sources, "-I" + Checkout.sharedC()));
        List.of("streams.c", "memory.c", "modules.c", "kernels.c", "graphs.c")
                .forEach(file -> all.add(sources.resolve(file).toString()));
        all.addAll(List.of(flags));
        return CCompiler.compile("cuda-driver/devices.c", folder.resolve("libcuda.so.1"), all.toArray(String[]::new));
    }

    /**
     * Starts a framework with the contracts and the {@code cuda} backend on this driver, and waits until that is
     * available.
     *
     * @param sharedPackages beyond those of {@link Accelerator}, its SPI and {@link Cuda}
     */
    public static Container start(Path folder, Map<String, String> settings, Class<?>... sharedPackages)
            throws Exception {
        Map<String, String> all = new HashMap<>(settings);
        if (!isReal() && !all.containsKey("backplane.cuda.library")) {
            all.put("backplane.cuda.library", standIn().toString());
        }
        Container container = framework(folder, all, sharedPackages);
        BackendStatus status = container.resolver().awaitBackend(Cuda.BACKEND);
        assertThat(status.state()).as("%s", status.findings()).isEqualTo(BackendStatus.State.AVAILABLE);
        return container;
    }

    /** Starts that framework on the settings alone. */
    public static Container framework(Path folder, Map<String, String> settings, Class<?>... sharedPackages)
            throws Exception {
        List<Class<?>> shared =
                new ArrayList<>(List.of(Accelerator.class, Submission.class, TensorView.class, Cuda.class));
        shared.addAll(List.of(sharedPackages));
        Container container = new Container(folder, settings, shared.toArray(Class<?>[]::new));
        for (String artifact : BUNDLES) {
            container.built(artifact);
        }
        return container;
    }

    /** Stops a stream at this point of its work, until the result is closed. */
    public static AutoCloseable stall(Stream stream) throws Exception {
        Pause pause = new Pause();
        long function = pause.asFunctionPointer();
        int status = stream.device().call(() -> call("cuLaunchHostFunc", stream.unsafeHandle(), function, 0));
        assertThat(status).isZero();
        pause.awaitReached();
        return pause::release;
    }

    /** Returns the thread's current context, or 0. */
    public static long currentContext() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment context = arena.allocate(JAVA_LONG);
            assertThat(call("cuCtxGetCurrent", context.address())).isZero();
            return context.get(JAVA_LONG, 0);
        }
    }

    /** Calls a function of the loaded driver that returns an {@code int}, and takes integers and pointers. */
    public static int call(String function, long... arguments) {
        return (int) invoke(function, JAVA_INT, arguments);
    }

    private static Object invoke(String function, MemoryLayout result, long... arguments) {
        MemoryLayout[] parameters =
                Collections.nCopies(arguments.length, JAVA_LONG).toArray(MemoryLayout[]::new);
        MemorySegment address = SymbolLookup.libraryLookup("libcuda.so.1", Arena.global())
                .find(function)
                .orElseThrow();
        try {
            return Linker.nativeLinker()
                    .downcallHandle(address, FunctionDescriptor.of(result, parameters))
                    .invokeWithArguments(LongStream.of(arguments).boxed().toList());
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** Makes the stand-in's next call of a function, by its exact symbol, fail. */
    public static void failNext(String symbol, int status) {
        try (Arena arena = Arena.ofConfined()) {
            call("standin_fail", arena.allocateFrom(symbol).address(), status);
        }
    }

    /** Returns the stand-in's description of the last launch. */
    public static String lastLaunch() {
        return ((MemorySegment) invoke("standin_last_launch", ADDRESS))
                .reinterpret(Long.MAX_VALUE)
                .getString(0);
    }

    /** Stops the framework. On the stand-in, nothing may have been misused, and nothing may be left. */
    public static void stop(Container container) throws Exception {
        if (container == null) {
            return;
        }
        container.close();
        if (!isReal()) {
            assertThat(call("standin_violations")).as("violations").isZero();
            assertThat(call("standin_live_objects")).as("objects left").isZero();
            assertThat(call("standin_retains")).as("contexts left").isZero();
        }
    }
}
