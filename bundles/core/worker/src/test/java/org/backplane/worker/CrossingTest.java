package org.backplane.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.FileNotFoundException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.worker.Sample.Counter;
import org.backplane.worker.memory.SharedMemory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What crosses to a real worker and back. */
class CrossingTest {
    sealed interface Shape {}

    record Circle(double radius, Optional<TimeUnit> unit) implements Shape {}

    record Group(List<Shape> members) implements Shape {}

    /** It is like a record, and so crosses as one. */
    static final class Name {
        private final String text;

        Name(String text) {
            this.text = text;
        }
    }

    /** It has state that must not cross, and so says how it does. */
    static final class Sum {
        record WireForm(int total) {
            static WireForm of(Sum sum) {
                return new WireForm(sum.total);
            }

            Sum restore() {
                Sum sum = new Sum();
                sum.total = total;
                return sum;
            }
        }

        int total;
    }

    private static SampleWorker worker;
    private static Sample sample;

    @BeforeAll
    static void start(@TempDir Path temporary) throws Exception {
        // A socket's path could not be this long.
        Path folder = Files.createDirectory(temporary.resolve("a folder 100% " + "long ".repeat(30)));
        worker = new SampleWorker(folder, Shape.class, Name.class, Sum.class);
        sample = worker.sample;
    }

    @AfterAll
    static void stop() {
        try (SampleWorker used = worker) {
            assertThat(used.deaths).isEmpty();
        }
    }

    @Test
    void callsRunInAnotherProcess() {
        assertThat(sample.pid())
                .isNotEqualTo(ProcessHandle.current().pid())
                .isEqualTo(worker.worker.pid().orElseThrow());
    }

    @Test
    void valuesArriveAsEqualCopies() {
        Stream.of(
                        true,
                        (byte) -1,
                        (short) -2,
                        'é',
                        3,
                        Long.MIN_VALUE,
                        Float.NaN,
                        -0.0,
                        "",
                        "日本語\0" + "long".repeat(100_000),
                        new byte[300_000],
                        new boolean[] {true, false},
                        new double[] {1, 2},
                        new String[] {"a", null},
                        Arrays.asList(1, null, List.of("nested")),
                        Set.of(1, 2),
                        Map.of("key", Optional.empty()),
                        new TreeMap<>(Map.of("b", 1, "a", 2)),
                        OptionalLong.of(4),
                        Path.of("a b"),
                        Duration.ofNanos(5),
                        UUID.randomUUID(),
                        new Group(List.of(new Circle(1, Optional.of(TimeUnit.DAYS)), new Group(List.of()))))
                .forEach(value -> assertThat(sample.echo(value)).isEqualTo(value));
        assertThat(sample.echo(null)).isNull();
    }

    @Test
    void aClassCrossesByItsFieldsOrByItsOwnForm() {
        Name name = new Name("text");
        Sum sum = new Sum();
        sum.total = 7;

        assertThat((Name) sample.echo(name))
                .isNotSameAs(name)
                .extracting(copy -> copy.text)
                .isEqualTo("text");
        assertThat((Sum) sample.echo(sum))
                .isNotSameAs(sum)
                .extracting(copy -> copy.total)
                .isEqualTo(7);
    }

    @Test
    void anObjectOfAnUnknownClassComesBackAsItself() {
        Object unknown = new BitSet();
        assertThat(sample.echo(unknown)).isSameAs(unknown);
    }

    @Test
    void aValueThatHoldsItselfIsRefused() {
        List<Object> list = new ArrayList<>();
        list.add(list);
        assertThatThrownBy(() -> sample.echo(list)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aServiceWhoseTypesCannotCrossIsRefusedWithTheMethod() {
        assertThatThrownBy(() -> worker.install(Sample.Unfit.class))
                .isInstanceOfSatisfying(
                        BackendUnavailableException.class,
                        e -> assertThat(e.findings())
                                .extracting(Finding::code)
                                .containsExactly(Finding.Code.CANNOT_ISOLATE))
                .hasMessageContaining("Unfit.take uses java.nio.ByteBuffer");
    }

    @Test
    void exceptionsKeepTheirClassFieldsCauseAndFrames() {
        assertThatThrownBy(() -> sample.fail("checked"))
                .isExactlyInstanceOf(FileNotFoundException.class)
                .hasMessage("no such file")
                .hasStackTraceContaining("SampleProgram.fail")
                .hasStackTraceContaining("CrossingTest");
        assertThatThrownBy(() -> sample.fail("native"))
                .isInstanceOfSatisfying(
                        NativeCallException.class, e -> assertThat(e.status()).isEqualTo(7))
                .hasMessage("f failed with status 7: seven");
        assertThatThrownBy(() -> sample.fail("unavailable"))
                .isInstanceOfSatisfying(
                        BackendUnavailableException.class,
                        e -> assertThat(e.findings()).containsExactly(SampleProgram.FINDING))
                .hasMessage("it is unavailable: " + SampleProgram.FINDING);
        assertThatThrownBy(() -> sample.fail("private"))
                .isExactlyInstanceOf(UnsupportedOperationException.class)
                .hasMessage("it is private")
                .hasCauseExactlyInstanceOf(Sample.Complaint.class);
        assertThatThrownBy(() -> sample.fail("memory")).isInstanceOf(BackplaneException.class);
    }

    @Test
    void aCallbackRunsOnTheCallersThreadAndItsCallsOnTheWorkersOwn() {
        Thread caller = Thread.currentThread();
        List<Long> threads = new ArrayList<>();

        int result = sample.apply(
                outer -> {
                    assertThat(Thread.currentThread()).isSameAs(caller);
                    threads.add(sample.threadId());
                    return sample.apply(inner -> threads.add(sample.threadId()) ? inner + 1 : 0, outer * 2);
                },
                20);

        assertThat(result).isEqualTo(41);
        assertThat(threads.getFirst()).isEqualTo(threads.getLast());
    }

    @Test
    void aCallbackWorksFromAThreadOfTheWorkers() {
        assertThat(sample.onAnotherThread(sample::pid)).isEqualTo(sample.pid());
    }

    @Test
    void aFutureCompletesWithTheOneThatItStandsFor() {
        CompletableFuture<Integer> given = new CompletableFuture<>();
        CompletableFuture<Integer> result = sample.doubled(given);
        assertThat(result).isNotDone();

        given.complete(21);

        assertThat(result.join()).isEqualTo(42);
    }

    @Test
    void aCallbackKeepsItsIdentityAndSoDoesItsException() {
        Runnable callback = () -> {};
        RuntimeException thrown = new RuntimeException() {};

        assertThat(sample.isSame(callback, callback)).isTrue();
        assertThat(sample.isSame(callback, () -> {})).isFalse();
        assertThatThrownBy(() -> sample.apply(
                        _ -> {
                            throw thrown;
                        },
                        0))
                .isSameAs(thrown);
    }

    @Test
    void aLiveObjectHasItsIdentityItsChildrenAndItsEnd() {
        Counter counter = sample.newCounter();
        Counter child = counter.child();
        assertThat(counter.next()).isEqualTo(1);
        assertThat(sample.valueOf(counter)).isEqualTo(2);
        assertThat(counter.self()).isSameAs(counter);
        assertThat(worker.root.children()).hasSize(1);
        assertThatThrownBy(counter::unsafeAddress)
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("backplane.isolate");

        counter.close();

        assertThat(sample.openCounters()).isZero();
        assertThat(worker.root.children()).isEmpty();
        assertThatThrownBy(child::next).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> sample.valueOf(counter)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aLiveObjectsMemoryIsSharedAndEndsWithIt() {
        MemorySegment memory;
        try (Counter counter = sample.newCounter()) {
            memory = counter.memory();
            memory.set(JAVA_BYTE, 0, (byte) 10);
            assertThat(counter.next()).isEqualTo(11);
            assertThat(counter.memory()).isEqualTo(memory);
        }
        assertThatThrownBy(() -> memory.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void sharedMemoryIsNeverCopied() {
        MemorySegment memory = SharedMemory.tryAllocate(1 << 20).orElseThrow().asSlice(100);
        sample.keep(memory);

        memory.set(JAVA_BYTE, 0, (byte) 9);

        assertThat(sample.firstKept()).isEqualTo((byte) 9);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 1001, 1_000_001})
    void stagedSegmentsOverlapAsTheyDoHereAndTheirChangesComeBack(int size) {
        MemorySegment memory = Arena.ofAuto().allocate(size + 1L).fill((byte) 1);
        byte[] onHeap = new byte[size];

        sample.add(memory.asSlice(1), memory.asSlice(0, size));
        sample.add(memory.asSlice(0, size).asReadOnly(), MemorySegment.ofArray(onHeap));

        for (int i = 0; i < size; i++) {
            if (onHeap[i] != (byte) (size - i + 1)) {
                throw new AssertionError("byte " + i + " is " + onHeap[i]);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 100_000})
    void aStagedSegmentKeepsWhatWasWrittenHereDuringTheCall(int size) {
        MemorySegment memory = Arena.ofAuto().allocate(size);

        sample.setEven(memory, () -> memory.set(JAVA_BYTE, 9, (byte) 1));

        assertThat(memory.asSlice(7, 4).toArray(JAVA_BYTE)).containsExactly(0, 2, 1, 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000})
    void aStagedCopyThatTheWorkerKeepsStaysValidAndAResultIsCopied(int size) {
        try (Arena arena = Arena.ofConfined()) {
            sample.keep(arena.allocate(size).fill((byte) 5));
        }
        MemorySegment ones = sample.ones(size);

        assertThat(sample.firstKept()).isEqualTo((byte) 5);
        assertThat(ones.toArray(JAVA_BYTE)).hasSize(size).containsOnly(1);
    }

    @Test
    void aClosedSegmentIsRefused() {
        MemorySegment closed;
        try (Arena arena = Arena.ofConfined()) {
            closed = arena.allocate(1);
        }
        assertThatThrownBy(() -> sample.keep(closed)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void anArrayOfNumbersCanBeFilled() {
        int[] values = {2, 3};
        sample.square(values);
        assertThat(values).containsExactly(4, 9);
    }

    @Test
    void manyCallsAreInFlightAtOnce() throws Exception {
        List<Future<?>> calls = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 64; i++) {
                calls.add(threads.submit(() -> {
                    sample.meet(64, () -> {});
                    return null;
                }));
            }
        }
        assertThat(calls).extracting(Future::state).containsOnly(Future.State.SUCCESS);
    }

    @Test
    void anInterruptReachesTheCallAndItsStatusComesBack() throws Exception {
        Thread caller = Thread.currentThread();
        CountDownLatch inside = new CountDownLatch(1);
        Thread.startVirtualThread(() -> {
            try {
                inside.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            caller.interrupt();
        });
        assertThatThrownBy(() -> sample.meet(Integer.MAX_VALUE, inside::countDown))
                .isInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();

        caller.interrupt();
        sample.spinUntilInterrupted(() -> {});
        assertThat(sample.echo(1)).isEqualTo(1);
        assertThat(Thread.interrupted()).isTrue();
    }
}
