package org.backplane.testkit.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.backplane.api.BackplaneException;
import org.backplane.device.Accelerator;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.PinnedBuffer;
import org.backplane.device.Stream;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every {@link Accelerator} does. A provider's test extends it, and keeps one framework for all its methods. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
// An interrupt ends a test that has run out of time, and the callers yield so that virtual threads take turns.
@SuppressWarnings({"try", "ThreadPriorityCheck"})
public abstract class AcceleratorSuite {
    protected abstract Accelerator accelerator();

    /** Stops a stream at this point of its work, until the result is closed. */
    protected abstract AutoCloseable stall(Stream stream) throws Exception;

    /** Returns whether the backend is in a worker. The tests of unsafe methods are then left out. */
    protected boolean isIsolated() {
        return false;
    }

    /** Returns the class that a thread is in while it waits for a stream. */
    private String waitingClass() {
        return isIsolated() ? "Connection" : "StreamSynchronizer";
    }

    private Device device() {
        return accelerator().device(0);
    }

    public static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    public static byte[] read(Stream stream, Buffer buffer) {
        byte[] bytes = new byte[(int) buffer.byteSize()];
        stream.copy(buffer, MemorySegment.ofArray(bytes));
        return bytes;
    }

    @Test
    protected void describesItsDevices() {
        List<Device> devices = accelerator().devices();

        assertThat(devices).startsWith(device()).doesNotHaveDuplicates();
        assertThat(device()).hasToString(device().backend() + ":0");
        assertThat(device().properties().name()).isNotBlank();
        assertThat(device().properties().architecture()).isNotBlank();
        assertThat(device().freeMemory())
                .as("none may be free, where the page cache has filled a container")
                .isBetween(0L, device().properties().totalMemory());
        assertThat(device().properties().totalMemory()).isPositive();
        assertThatThrownBy(() -> accelerator().device(devices.size()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(devices.toString());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4097, (8 << 20) + 3})
    protected void copiesSegmentsThereAndBackOnEveryDevice(int size) {
        byte[] data = random(size);
        for (Device device : accelerator().devices()) {
            try (Stream stream = device.newStream();
                    Buffer first = device.allocate(size);
                    Buffer second = device.allocate(size);
                    Arena arena = Arena.ofConfined()) {
                MemorySegment marked = arena.allocate(size + 2L).fill((byte) 77);
                stream.copy(MemorySegment.ofArray(data), first);
                stream.copy(first, second);
                stream.copy(second, marked.asSlice(1));

                assertThat(marked.asSlice(1, size).mismatch(MemorySegment.ofArray(data)))
                        .isEqualTo(-1);
                assertThat(List.of(marked.get(JAVA_BYTE, 0), marked.get(JAVA_BYTE, size + 1L)))
                        .containsOnly((byte) 77);
            }
        }
    }

    @Test
    protected void fillsAndCopiesPartsAndNothingBeside() {
        try (Stream stream = device().newStream();
                Buffer buffer = device().allocate(8);
                Buffer middle = buffer.slice(1, 4);
                Buffer inner = middle.slice(1, 2)) {
            stream.fill(buffer, (byte) -1);
            stream.fill(inner, (byte) 5);
            stream.copy(buffer, 3, buffer, 6, 1);

            assertThat(read(stream, buffer)).containsExactly(-1, -1, 5, 5, -1, -1, 5, -1);
        }
    }

    @Test
    protected void pinnedCopiesRunWhileTheCallerGoesOn() throws Exception {
        byte[] data = random(1000);
        try (Stream stream = device().newStream();
                PinnedBuffer in = device().allocatePinned(1000);
                PinnedBuffer out = device().allocatePinned(1000);
                Buffer buffer = device().allocate(1000)) {
            in.segment().copyFrom(MemorySegment.ofArray(data));
            out.segment().fill((byte) 0);
            try (var _ = stall(stream)) {
                stream.copy(in, buffer);
                stream.copy(buffer, out);
                stream.fill(in, (byte) 9);

                assertThat(stream.isIdle()).isFalse();
                assertThat(out.segment().toArray(JAVA_BYTE)).containsOnly(0);
            }
            stream.synchronize();

            assertThat(stream.isIdle()).isTrue();
            assertThat(out.segment().toArray(JAVA_BYTE)).isEqualTo(data);
            assertThat(in.segment().toArray(JAVA_BYTE)).containsOnly(9);
        }
    }

    @Test
    protected void eventsOrderStreamsAndMeasureTime() throws Exception {
        try (Stream producer = device().newStream();
                Stream consumer = device().newStream();
                Event start = device().newEvent();
                Event filled = device().newEvent();
                Buffer from = device().allocate(16);
                Buffer to = device().allocate(16)) {
            assertThat(filled.isComplete()).isTrue();
            assertThatThrownBy(() -> filled.since(start)).hasMessageContaining("never recorded");
            consumer.waitFor(filled);
            long before = System.nanoTime();
            producer.record(start);
            try (var _ = stall(producer)) {
                producer.fill(from, (byte) 3);
                producer.record(filled);
                consumer.waitFor(filled);
                consumer.copy(from, to);

                assertThat(filled.isComplete()).isFalse();
                assertThat(consumer.isIdle()).isFalse();
            }

            assertThat(read(consumer, to)).containsOnly(3);
            assertThat(filled.since(start)).isPositive().isLessThan(Duration.ofNanos(System.nanoTime() - before));
        }
    }

    @Test
    protected void aStreamsOwnAllocationIsABufferLikeAnyOther() {
        Buffer buffer;
        try (Stream stream = device().newStream()) {
            buffer = stream.allocate(100);
            stream.fill(buffer, (byte) 3);
            stream.allocate(0).close();
            assertThatThrownBy(() -> stream.allocate(-1)).isInstanceOf(IllegalArgumentException.class);
        }
        try (buffer;
                Stream later = device().newStream()) {
            assertThat(read(later, buffer)).hasSize(100).containsOnly(3);
        }
    }

    @Test
    protected void memoryIsNotFreedUnderQueuedWork() throws Exception {
        byte[] data = random(4096);
        try (Stream stream = device().newStream();
                Buffer target = device().allocate(4096)) {
            Buffer source = device().allocate(4096);
            Buffer foreignUse = device().allocate(1);
            stream.copy(MemorySegment.ofArray(data), source);
            List<Background<?>> closing = new ArrayList<>();
            try (var _ = stall(stream)) {
                stream.copy(source.slice(0, 4096), target);
                stream.keepUntilDone(foreignUse);
                closing.add(Background.run(source::close).inside(waitingClass()));
                closing.add(Background.run(foreignUse::close).inside(waitingClass()));

                assertThatThrownBy(() -> stream.fill(source, (byte) 0)).hasMessageContaining("closed");
            }
            for (Background<?> each : closing) {
                each.result();
            }

            assertThat(read(stream, target)).isEqualTo(data);
        }
    }

    @Test
    protected void aSynchronizedStreamsLaterWorkDelaysNoRelease() throws Exception {
        assumeFalse(isIsolated());
        try (Stream stream = device().newStream();
                Buffer memory = device().allocate(4)) {
            // Adopted, since a vendor's own free may wait for the whole device.
            Buffer buffer = device().unsafeAdoptBuffer(memory.unsafeAddress(), 4);
            stream.fill(buffer, (byte) 1);
            stream.synchronize();
            try (var _ = stall(stream)) {
                buffer.close();
                assertThat(stream.isIdle()).isFalse();
            }
        }
    }

    @Test
    protected void aFinishedCopyOfASegmentDelaysNoRelease() throws Exception {
        assumeFalse(isIsolated());
        try (Stream stream = device().newStream();
                Buffer memory = device().allocate(4)) {
            MemorySegment data = MemorySegment.ofArray(new byte[4]);
            List<Consumer<Buffer>> copies = List.of(to -> stream.copy(data, to), from -> stream.copy(from, data));
            for (Consumer<Buffer> copy : copies) {
                Buffer buffer = device().unsafeAdoptBuffer(memory.unsafeAddress(), 4);
                copy.accept(buffer);
                try (var _ = stall(stream)) {
                    buffer.close();
                    assertThat(stream.isIdle()).isFalse();
                }
            }
        }
    }

    @Test
    protected void aSliceIsPinnedIfItsMemoryIs() {
        try (Buffer pinned = device().allocatePinned(4);
                Buffer plain = device().allocate(4)) {
            assertThat(List.of(pinned, pinned.slice(1, 2).slice(0, 1))).allMatch(Buffer::isPinned);
            assertThat(List.of(plain, plain.slice(1, 2))).noneMatch(Buffer::isPinned);
        }
    }

    @Test
    protected void aBufferOutlivesTheStreamThatUsedIt() throws Exception {
        try (Buffer buffer = device().allocate(4);
                Stream reader = device().newStream()) {
            Stream stream = device().newStream();
            Background<?> closing;
            try (var _ = stall(stream)) {
                stream.fill(buffer, (byte) 6);
                closing = Background.run(stream::close).inside(waitingClass());
            }
            closing.result();

            assertThatThrownBy(stream::synchronize).isInstanceOf(IllegalStateException.class);
            assertThat(read(reader, buffer)).containsOnly(6);
        }
    }

    @Test
    protected void wrongSizesAreRefused() {
        try (Stream stream = device().newStream();
                Buffer small = device().allocate(4);
                Buffer large = device().allocate(8)) {
            List<ThrowingCallable> outside = List.of(
                    () -> stream.copy(large, small),
                    () -> stream.copy(MemorySegment.ofArray(new byte[5]), small),
                    () -> stream.copy(large, MemorySegment.ofArray(new byte[7])),
                    () -> stream.copy(large, -1, small, 0, 1),
                    () -> stream.copy(large, 0, small, 0, -1),
                    () -> stream.copy(large, Long.MAX_VALUE, small, 0, 2),
                    () -> large.slice(5, 4));

            outside.forEach(call -> assertThatThrownBy(call).isInstanceOf(IndexOutOfBoundsException.class));
            assertThatThrownBy(() -> stream.copy(large, 0, large, 2, 4)).hasMessageContaining("overlap");
            assertThatThrownBy(() -> device().allocate(-1)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> device().allocate(1L << 50)).isInstanceOf(BackplaneException.class);
            stream.synchronize();
        }
    }

    @Test
    protected void whatIsClosedOrForeignIsRefused() {
        try (Stream stream = device().newStream()) {
            PinnedBuffer pinned = device().allocatePinned(8);
            MemorySegment segment = pinned.segment();
            Buffer slice = pinned.slice(0, 4);
            Event event = device().newEvent();
            pinned.close();
            pinned.close();
            event.close();
            Buffer imitation = (Buffer) Proxy.newProxyInstance(
                    Buffer.class.getClassLoader(), new Class<?>[] {Buffer.class}, (_, _, _) -> "an imitation");

            List.<ThrowingCallable>of(
                            () -> segment.get(JAVA_BYTE, 0),
                            () -> stream.fill(slice, (byte) 0),
                            () -> stream.record(event))
                    .forEach(call -> assertThatThrownBy(call).isInstanceOf(IllegalStateException.class));
            assertThatThrownBy(() -> stream.fill(imitation, (byte) 0)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    protected void adoptedObjectsAreUsedAndNotReleased() {
        assumeFalse(isIsolated());
        try (Stream stream = device().newStream();
                Buffer buffer = device().allocate(4)) {
            try (Stream adoptedStream = device().unsafeAdoptStream(stream.unsafeHandle());
                    Buffer adopted = device().unsafeAdoptBuffer(buffer.unsafeAddress(), 4)) {
                adoptedStream.fill(adopted, (byte) 8);
            }

            assertThat(read(stream, buffer)).containsOnly(8);
        }
    }

    @Test
    protected void worksOnAnyThreadAndAnyDevice() throws Exception {
        List<Device> devices = accelerator().devices();
        AtomicInteger turn = new AtomicInteger();
        try (Load load = new Load(3, () -> {
            int mine = turn.incrementAndGet();
            Device device = devices.get(mine % devices.size());
            try (Stream stream = device.newStream();
                    Buffer buffer = device.allocate(64);
                    Event filled = device.newEvent()) {
                Thread.yield();
                stream.fill(buffer, (byte) mine);
                stream.record(filled);
                Thread.yield();
                assertThat(read(stream, buffer)).containsOnly((byte) mine);
                assertThat(device.call(() -> Thread.currentThread().isVirtual()))
                        .isEqualTo(isIsolated() && Thread.currentThread().isVirtual());
            }
        })) {
            load.awaitCalls(200);
        }
    }

    @Test
    protected void closingUnderCallsFailsThemCleanly() throws Exception {
        AtomicReference<Stream> stream = new AtomicReference<>(device().newStream());
        AtomicReference<Buffer> buffer = new AtomicReference<>(device().allocate(256));
        try (Load load = new Load(2, () -> {
            try {
                stream.get().fill(buffer.get(), (byte) 1);
                stream.get().synchronize();
            } catch (IllegalStateException e) {
                assertThat(e).hasMessageContaining("is closed");
            }
        })) {
            for (int i = 0; i < 50; i++) {
                load.awaitCalls(2);
                buffer.getAndSet(device().allocate(256)).close();
                stream.getAndSet(device().newStream()).close();
            }
        }
        buffer.get().close();
        stream.get().close();
    }
}
