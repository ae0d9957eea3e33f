package org.backplane.device.host;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.device.DeviceProperties;
import org.backplane.device.spi.DeviceDriver;
import org.backplane.device.spi.HostTasks;
import org.backplane.device.spi.Submission;
import org.backplane.runtime.Ffm;
import org.jspecify.annotations.Nullable;

/** The host as a device: its memory is native memory, and each stream is a chain of Java tasks. */
final class HostDriver implements DeviceDriver, HostTasks {
    /** As devices align theirs, so that code which relies on it behaves the same here. */
    private static final long ALIGNMENT = 256;

    private static final long ALWAYS_TRIED = 256 << 20;

    // Static, because objects of two generations are used together after a reload.
    private static final AtomicLong HANDLES = new AtomicLong();
    private static final Map<Long, HostStream> STREAMS = new ConcurrentHashMap<>();
    private static final Map<Long, CompletableFuture<Long>> EVENTS = new ConcurrentHashMap<>();

    private final Map<Long, Arena> allocations = new ConcurrentHashMap<>();

    @Override
    public DeviceProperties properties() {
        return new DeviceProperties(
                "host processor",
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                HostMemory.total());
    }

    @Override
    public long freeMemory() {
        return HostMemory.free();
    }

    @Override
    public boolean blocksInNativeCode() {
        return false;
    }

    @Override
    public <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        return work.get();
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The arena ends in free().
    public long allocate(Memory memory, long bytes) {
        // With overcommit such a request succeeds, and the kernel kills the JVM as the memory is cleared.
        if (bytes > ALWAYS_TRIED && bytes > HostMemory.total()) {
            throw outOfMemory(bytes);
        }
        Arena arena = Arena.ofShared();
        try {
            long address = arena.allocate(bytes, ALIGNMENT).address();
            allocations.put(address, arena);
            return address;
        } catch (OutOfMemoryError _) {
            arena.close();
            throw outOfMemory(bytes);
        }
    }

    private static BackplaneException outOfMemory(long bytes) {
        return new BackplaneException(
                "the host is out of memory for a buffer of " + bytes + " bytes: close others, or ask for less");
    }

    @Override
    public void free(Memory memory, long address) {
        requireNonNull(allocations.remove(address)).close();
    }

    @Override
    public long createStream() {
        long handle = HANDLES.incrementAndGet();
        STREAMS.put(handle, new HostStream());
        return handle;
    }

    private static HostStream stream(long handle) {
        HostStream stream = STREAMS.get(handle);
        if (stream == null) {
            throw new BackplaneException(handle + " is not the handle of an open host stream: adopt one that is");
        }
        return stream;
    }

    @Override
    public void destroyStream(long stream) {
        requireNonNull(STREAMS.remove(stream)).close();
    }

    @Override
    public void synchronizeStream(long stream) {
        stream(stream).synchronize();
    }

    @Override
    public boolean isStreamIdle(long stream) {
        return stream(stream).isIdle();
    }

    @Override
    public void enqueue(Submission work, Runnable task) {
        if (!work.device().backend().equals(HostProvider.NAME)) {
            throw new IllegalArgumentException(
                    "Java code cannot be queued on " + work.device() + ": use a host stream");
        }
        stream(work.stream()).enqueueTask(requireNonNull(task, "task"));
    }

    @Override
    public void copy(long stream, Memory toMemory, long to, Memory fromMemory, long from, long bytes) {
        stream(stream).enqueueWrite(bytes, () -> at(to, bytes).copyFrom(at(from, bytes)));
    }

    @Override
    public void fill(long stream, Memory memory, long address, byte value, long bytes) {
        stream(stream).enqueueWrite(bytes, () -> at(address, bytes).fill(value));
    }

    private static MemorySegment at(long address, long bytes) {
        return Ffm.unsafeSegment(address, bytes, Arena.global());
    }

    @Override
    public long createEvent() {
        return HANDLES.incrementAndGet();
    }

    @Override
    public void destroyEvent(long event) {
        EVENTS.remove(event);
    }

    /** Returns the time, to come, of its latest recording. */
    private static CompletableFuture<Long> time(long event) {
        return requireNonNull(EVENTS.get(event));
    }

    @Override
    public void recordEvent(long stream, long event) {
        EVENTS.put(event, stream(stream).enqueueTimestamp());
    }

    @Override
    public void waitForEvent(long stream, long event) {
        stream(stream).enqueueWait(time(event));
    }

    @Override
    public boolean isEventComplete(long event) {
        return time(event).isDone();
    }

    @Override
    public void synchronizeEvent(long event) {
        time(event).join();
    }

    @Override
    public Duration elapsed(long startEvent, long endEvent) {
        return Duration.ofNanos(time(endEvent).join() - time(startEvent).join());
    }
}
