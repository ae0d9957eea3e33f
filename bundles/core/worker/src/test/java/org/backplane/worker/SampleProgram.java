package org.backplane.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;
import org.backplane.runtime.ShareableMemory;
import org.backplane.spi.Owner;

/** The worker's side of {@link Sample}. Its request is a file, and it crashes as it starts while that exists. */
public final class SampleProgram implements WorkerProgram, Sample {
    static final Finding FINDING = new Finding(Finding.Code.NO_DEVICE, "there is none", "get one");

    private static final class Private extends UnsupportedOperationException {
        private static final long serialVersionUID = 1;

        Private() {
            super("it is private", new Complaint("the cause"));
        }
    }

    private final Owner root = Handle.root("sample", new Gate(), () -> {});
    private final AtomicInteger open = new AtomicInteger();
    private final Map<Integer, CountDownLatch> meetings = new ConcurrentHashMap<>();
    private Context context;
    private MemorySegment kept;

    @Override
    public Object start(Object request, Context given) {
        context = given;
        if (Files.exists((Path) request)) {
            die("exit");
        }
        return "started";
    }

    @Override
    public Object service(Class<?> type) {
        return this;
    }

    @Override
    public void close() {}

    @Override
    public long pid() {
        return ProcessHandle.current().pid();
    }

    @Override
    public Object echo(Object value) {
        return value;
    }

    @Override
    public void fail(String kind) throws IOException {
        switch (kind) {
            case "checked" -> throw new FileNotFoundException("no such file");
            case "native" -> throw new NativeCallException("f", 7, "seven");
            case "unavailable" -> throw new BackendUnavailableException("it is unavailable", List.of(FINDING));
            case "memory" -> throw new OutOfMemoryError("no room");
            default -> throw new Private();
        }
    }

    @Override
    public int apply(IntUnaryOperator function, int value) {
        return function.applyAsInt(value);
    }

    @Override
    public <T> T onAnotherThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work).join();
    }

    @Override
    public CompletableFuture<Integer> doubled(CompletableFuture<Integer> future) {
        return future.thenApply(value -> 2 * value);
    }

    @Override
    public long threadId() {
        return Thread.currentThread().threadId();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean isSame(Runnable first, Runnable second) {
        return first == second;
    }

    private final class OpenCounter implements Counter {
        private final Owner owner;
        private final AtomicInteger value = new AtomicInteger();
        private final MemorySegment memory =
                ShareableMemory.inWorker().orElseThrow().allocate(1, Arena.ofAuto());

        OpenCounter(Owner owner) {
            this.owner = owner;
            open.incrementAndGet();
        }

        @Override
        public int next() {
            return value.incrementAndGet() + memory.get(JAVA_BYTE, 0);
        }

        @Override
        public Counter child() {
            return owner.own(Counter.class, OpenCounter::new);
        }

        @Override
        public Counter self() {
            return owner.self(Counter.class);
        }

        @Override
        public MemorySegment memory() {
            return memory;
        }

        @Override
        public long unsafeAddress() {
            return memory.address();
        }

        @Override
        public void close() {
            open.decrementAndGet();
        }
    }

    @Override
    public Counter newCounter() {
        return root.own(Counter.class, OpenCounter::new);
    }

    @Override
    public int valueOf(Counter counter) {
        return counter.next();
    }

    @Override
    public int openCounters() {
        return open.get();
    }

    @Override
    public void add(MemorySegment from, MemorySegment to) {
        for (long i = from.byteSize() - 1; i >= 0; i--) {
            to.set(JAVA_BYTE, i, (byte) (to.get(JAVA_BYTE, i) + from.get(JAVA_BYTE, i)));
        }
    }

    @Override
    public void setEven(MemorySegment segment, Runnable first) {
        first.run();
        for (long i = 0; i < segment.byteSize(); i += 2) {
            segment.set(JAVA_BYTE, i, (byte) 2);
        }
    }

    @Override
    public void keep(MemorySegment segment) {
        kept = segment;
    }

    @Override
    public byte firstKept() {
        return kept.get(JAVA_BYTE, 0);
    }

    @Override
    public MemorySegment ones(int bytes) {
        return Arena.ofAuto().allocate(bytes).fill((byte) 1);
    }

    @Override
    public void square(int[] values) {
        Arrays.setAll(values, i -> values[i] * values[i]);
    }

    @Override
    public void meet(int parties, Runnable first) throws InterruptedException {
        first.run();
        CountDownLatch meeting = meetings.computeIfAbsent(parties, CountDownLatch::new);
        if (parties < Integer.MAX_VALUE) {
            meeting.countDown();
        }
        meeting.await();
    }

    @Override
    public void spinUntilInterrupted(Runnable first) {
        first.run();
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
        }
    }

    @Override
    public void die(String how) {
        System.out.println("about to " + how);
        switch (how) {
            case "segv" -> callC("strlen", 0);
            case "exit" -> callC("_exit", 3);
            case "abort" -> callC("abort", 0);
            default -> context.spoil("the state is lost");
        }
    }

    private static void callC(String function, long argument) {
        Linker linker = Linker.nativeLinker();
        try {
            linker.downcallHandle(
                            linker.defaultLookup().find(function).orElseThrow(), FunctionDescriptor.ofVoid(JAVA_LONG))
                    .invokeExact(argument);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    @Override
    public long spawn() throws IOException {
        return new ProcessBuilder("sleep", "600").start().pid();
    }
}
