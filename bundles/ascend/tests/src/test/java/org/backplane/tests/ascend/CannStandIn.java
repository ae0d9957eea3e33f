package org.backplane.tests.ascend;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackendService;
import org.backplane.api.BackendStatus;
import org.backplane.ascend.Hccl;
import org.backplane.collective.Collectives;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.Accelerator;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.Background;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.testkit.Pause;
import org.backplane.testkit.contract.Rank;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;
import org.osgi.framework.BundleException;

/** One release of the stand-in in {@code cann}, and a framework on it. A JVM can load only one. */
final class CannStandIn implements AutoCloseable {
    /** See {@code cann.h}. */
    enum Release {
        WITHOUT_HCOMM(801),
        NONE(805),
        SOME(900),
        ALL(902);

        private final int number;

        Release(int number) {
            this.number = number;
        }
    }

    /** In the order of {@code standin_use_chip}. */
    enum Chip {
        ATLAS_A2,
        ASCEND_950,
        FIRST_GENERATION,
        ATLAS_310P;

        /** Makes every card this chip, for the communicators that are set up from now on. */
        @SuppressWarnings("EnumOrdinal")
        void use() {
            call("standin_use_chip", ordinal());
        }
    }

    private static final List<String> BUNDLES = List.of(
            "device-api",
            "collective-api",
            "ascend-api",
            "ascend-runtime",
            "ascend-hccl",
            "device-host",
            "collective-host");

    final Path root;
    final Container container;
    final Accelerator accelerator;
    final Collectives collectives;
    final Hccl hccl;

    CannStandIn(Path folder, Release release) throws Exception {
        root = install(folder.resolve("Ascend 昇腾/cann"), release);
        container = new Container(
                folder,
                Map.of("backplane.library.path", root.toString()),
                Accelerator.class,
                Collectives.class,
                Hccl.class);
        for (String name : BUNDLES) {
            container.built("backplane-" + name);
        }
        BackendStatus status = container.resolver().awaitBackend("hccl");
        assertThat(status.state()).as("%s", status.findings()).isEqualTo(BackendStatus.State.AVAILABLE);
        accelerator = container.service(Accelerator.class);
        collectives = container.service(Collectives.class);
        hccl = container.service(Hccl.class);
    }

    /** Builds it in CANN's layout, where {@code lib64} is a link and the libraries have no run path. */
    private static Path install(Path root, Release release) throws Exception {
        Needs.cCompiler();
        Path sources = Checkout.resources("ascend");
        Path lib = Files.createDirectories(root.resolve("x86_64-linux/lib64"));
        Files.createSymbolicLink(root.resolve("lib64"), root.relativize(lib));
        Files.createDirectory(root.resolve("opp"));
        List<String> flags = List.of(
                "-O0", "-DRELEASE=" + release.number, "-I" + sources.resolve("cann"), "-I" + Checkout.sharedC());
        Path ranks = Checkout.sharedC().resolve("ranks.c");
        Path communicator = sources.resolve("cann/communicator.c");
        if (release == Release.WITHOUT_HCOMM) {
            Path runtime = compile("runtime.c", lib.resolve("libascendcl.so"), flags);
            compile("operators.c", lib.resolve("libhccl.so"), flags, communicator, ranks, runtime);
        } else {
            Path runtime = compile("runtime.c", lib.resolve("libacl_rt.so"), flags);
            Path hcomm = compile("resources.c", lib.resolve("libhcomm.so"), flags, communicator, ranks, runtime);
            Path compat = compile("compat.c", lib.resolve("libhccl_compat.so"), flags, runtime);
            compile("operators.c", lib.resolve("libhccl.so"), flags, hcomm, compat, runtime);
        }
        return root;
    }

    private static Path compile(String source, Path library, List<String> flags, Path... inputs) throws Exception {
        List<String> all = new ArrayList<>(flags);
        Arrays.stream(inputs).map(Path::toString).forEach(all::add);
        all.add("-lm");
        return CCompiler.compile("cann/" + source, library, all.toArray(String[]::new));
    }

    Path library(String name) throws Exception {
        return root.resolve("lib64").toRealPath().resolve(name);
    }

    List<Rank> join(int size) throws Exception {
        return Rank.join(collectives, accelerator.devices().subList(0, size));
    }

    /** Sets up ranks while a switch of the stand-in, such as {@code standin_use_host_nic}, is on. */
    List<Rank> joinWith(String setting, int size) throws Exception {
        call(setting, 1);
        try {
            return join(size);
        } finally {
            call(setting, 0);
        }
    }

    /** Sets up ranks that have connected for barriers and small all-reduces, so that one can queue those alone. */
    List<Rank> joinConnected(int size) throws Exception {
        List<Rank> ranks = join(size);
        Rank.each(ranks, rank -> {
            TensorView one = rank.tensor(DataType.INT32, 1);
            rank.communicator.allReduce(one, one, Reduction.SUM, rank.stream);
            rank.connect();
        });
        return ranks;
    }

    /** Makes a call on a thread of its own, and returns once that waits inside the library for other ranks to connect. */
    static Background<?> stuckConnecting(Background.Action call) {
        int before = call("standin_connect_pauses");
        Background<?> running = Background.run(call);
        while (call("standin_connect_pauses") == before) {
            assertThat(running.task().isDone())
                    .as("it ended: %s", running.task())
                    .isFalse();
            LockSupport.parkNanos(1_000_000);
        }
        return running;
    }

    Device host() {
        return container
                .service(BackendService.class, "(backplane.name=host)")
                .implementation(Accelerator.class)
                .device(0);
    }

    /** Finds a symbol as a lookup in {@code libhccl.so} does, so in all that it is linked to. */
    static Optional<MemorySegment> find(String symbol) {
        return SymbolLookup.libraryLookup("libhccl.so", Arena.global()).find(symbol);
    }

    /** Calls a function of the stand-in that returns an {@code int}, and takes integers and pointers. */
    static int call(String function, long... arguments) {
        MemoryLayout[] parameters =
                Collections.nCopies(arguments.length, JAVA_LONG).toArray(MemoryLayout[]::new);
        try {
            return (int) Linker.nativeLinker()
                    .downcallHandle(find(function).orElseThrow(), FunctionDescriptor.of(JAVA_INT, parameters))
                    .invokeWithArguments(Arrays.stream(arguments).boxed().toList());
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** Has device 0 post requests with a tag to its newest communicator. */
    static void post(String tag, int count) {
        try (Arena arena = Arena.ofConfined()) {
            call("standin_post", 0, arena.allocateFrom(tag).address(), count);
        }
    }

    /** Returns how many of those were served, once all are or the library has ended its service. */
    static int awaitRequests() {
        return call("standin_await_requests", 0);
    }

    /** Stops a stream at this point of its work, until the result is closed. */
    static AutoCloseable stall(Stream stream) throws Exception {
        Pause pause = new Pause();
        long task = pause.asFunctionPointer();
        assertThat(stream.device().call(() -> call("standin_enqueue", stream.unsafeHandle(), task, 0)))
                .isZero();
        pause.awaitReached();
        return pause::release;
    }

    /** Holds the next collective operation inside the library, before it is on its stream. */
    static Pause pauseNextOperation() throws Exception {
        Pause pause = new Pause();
        call("standin_on_next_operation", pause.asFunctionPointer());
        return pause;
    }

    static void awaitCommunicators(int count) {
        while (call("standin_communicators") != count) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** Stops the framework. Nothing may have been misused or left, and the runtime must still work for others. */
    @Override
    public void close() throws BundleException {
        container.close();
        assertThat(call("standin_violations")).as("violations").isZero();
        assertThat(call("standin_communicators")).as("communicators left").isZero();
        assertThat(call("standin_live_objects")).as("objects left").isZero();
        assertThat(call("aclrtSetDevice", 0)).as("the runtime is not finalized").isZero();
    }
}
