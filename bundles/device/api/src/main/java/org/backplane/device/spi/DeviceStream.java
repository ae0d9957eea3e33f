package org.backplane.device.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.device.Stream;
import org.backplane.device.spi.DeviceDriver.Memory;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The {@link Stream} of every backend: it checks arguments, and notes which resources its queued work uses. */
final class DeviceStream implements Stream {
    /**
     * The graph that a stream's work goes into instead of being run.
     *
     * @param released completed when the stream is closed, and its last call has returned
     */
    record Recording(Holds uses, CompletableFuture<Boolean> released) {}

    /** The most that a copy to or from a segment moves at once. */
    private static final long CHUNK = 4 << 20;

    /** Devices move memory in lines of this size, and some releases of CANN ask for it. */
    private static final long STAGE_ALIGNMENT = 64;

    /** How many threads can queue work here at once with no allocation. */
    private static final int SPARES = 8;

    private final DeviceAccess access;
    private final Owner generation;
    private final long handle;
    private final boolean owned;
    private final @Nullable Recording recording;
    private final StreamSynchronizer synchronizer;
    private final AtomicReferenceArray<@Nullable Submission> spares = new AtomicReferenceArray<>(SPARES);

    DeviceStream(DeviceAccess access, Owner generation, long handle, boolean owned, @Nullable Recording recording) {
        this.access = access;
        this.generation = generation;
        this.handle = handle;
        this.owned = owned;
        this.recording = recording;
        this.synchronizer = new StreamSynchronizer(access, handle);
    }

    DeviceAccess access() {
        return access;
    }

    StreamSynchronizer synchronizer() {
        return synchronizer;
    }

    boolean isRecording() {
        return recording != null;
    }

    Submission begin() {
        for (int i = 0; i < SPARES; i++) {
            Submission spare = spares.get(i);
            if (spare != null && spares.compareAndSet(i, spare, null)) {
                return spare;
            }
        }
        return new Submission(this);
    }

    /** Keeps a submission for reuse. If two threads choose the same slot, one submission is merely garbage. */
    void recycle(Submission submission) {
        for (int i = 0; i < SPARES; i++) {
            if (spares.get(i) == null) {
                spares.setRelease(i, submission);
                return;
            }
        }
    }

    /** Notes that the work which has just been queued uses a resource. */
    void used(Hold<? extends StreamResource> resource) {
        if (recording == null) {
            resource.get().pendingWork().add(synchronizer);
        } else {
            recording.uses().add(resource);
        }
    }

    @Override
    public Device device() {
        return access.device();
    }

    @Override
    public Buffer allocate(long bytes) {
        requireRunning("allocate");
        return generation.own(
                Buffer.class, slices -> DeviceBuffer.allocateOn(this, slices, DeviceBuffer.checkSize(bytes)));
    }

    // A copy of a segment is done on return. A Submission would note it after its wait, so that closing the buffer
    // would wait for the stream's later work.
    @Override
    public void copy(MemorySegment from, Buffer to) {
        requireRunning("copy a segment");
        long bytes = from.byteSize();
        try (Hold<DeviceBuffer> hold = Hold.on(to, DeviceBuffer.class);
                Arena arena = Arena.ofConfined()) {
            DeviceBuffer target = hold.get();
            target.prepareFor(this);
            long address = target.address(0, bytes);
            MemorySegment stage = stage(arena, bytes);
            for (long done = 0; done < bytes; done += CHUNK) {
                long size = Math.min(CHUNK, bytes - done);
                MemorySegment.copy(from, done, stage, 0, size);
                copyAndWait(target.memory(), address + done, Memory.HOST, stage.address(), size);
            }
        }
    }

    @Override
    public void copy(Buffer from, MemorySegment to) {
        requireRunning("copy to a segment");
        try (Hold<DeviceBuffer> hold = Hold.on(from, DeviceBuffer.class);
                Arena arena = Arena.ofConfined()) {
            DeviceBuffer source = hold.get();
            source.prepareFor(this);
            long bytes = source.byteSize();
            if (bytes > to.byteSize()) {
                throw new IndexOutOfBoundsException(
                        "the buffer has %d bytes and the segment only %d: copy a slice of it"
                                .formatted(bytes, to.byteSize()));
            }
            MemorySegment stage = stage(arena, bytes);
            for (long done = 0; done < bytes; done += CHUNK) {
                long size = Math.min(CHUNK, bytes - done);
                copyAndWait(Memory.HOST, stage.address(), source.memory(), source.address(done, size), size);
                MemorySegment.copy(stage, 0, to, done, size);
            }
        }
    }

    /** The device never gets a caller's segment, which may move, or be closed by another thread under the copy. */
    private static MemorySegment stage(Arena arena, long bytes) {
        return arena.allocate(Math.min(CHUNK, bytes), STAGE_ALIGNMENT);
    }

    private void copyAndWait(Memory toMemory, long to, Memory fromMemory, long from, long bytes) {
        // In one step, so that no failure to start a thread can free the staging area under the copy.
        access.runBlocking(() -> {
            access.driver().copy(handle, toMemory, to, fromMemory, from, bytes);
            synchronize();
        });
    }

    @Override
    public void copy(Buffer from, Buffer to) {
        try (Submission work = begin()) {
            DeviceBuffer source = work.use(from);
            copyHeld(source, 0, work.use(to), 0, source.byteSize());
        }
    }

    @Override
    public void copy(Buffer from, long fromOffset, Buffer to, long toOffset, long bytes) {
        try (Submission work = begin()) {
            copyHeld(work.use(from), fromOffset, work.use(to), toOffset, bytes);
        }
    }

    private void copyHeld(DeviceBuffer source, long fromOffset, DeviceBuffer target, long toOffset, long bytes) {
        long sourceAddress = source.address(fromOffset, bytes);
        long targetAddress = target.address(toOffset, bytes);
        if (source.memory() == target.memory()) {
            Addresses.requireApart(sourceAddress, targetAddress, bytes);
        }
        if (bytes > 0) {
            access.driver().copy(handle, target.memory(), targetAddress, source.memory(), sourceAddress, bytes);
        }
    }

    @Override
    public void fill(Buffer buffer, byte value) {
        try (Submission work = begin()) {
            DeviceBuffer target = work.use(buffer);
            if (target.byteSize() > 0) {
                access.driver().fill(handle, target.memory(), target.unsafeAddress(), value, target.byteSize());
            }
        }
    }

    @Override
    public void record(Event event) {
        requireRunning("record an event");
        try (Hold<DeviceEvent> hold = Hold.on(event, DeviceEvent.class)) {
            DeviceAccess.requireDevice(hold.get().device(), device(), "event");
            hold.get().recordOn(handle);
        }
    }

    @Override
    public void waitFor(Event event) {
        requireRunning("wait for an event");
        try (Hold<DeviceEvent> hold = Hold.on(event, DeviceEvent.class)) {
            DeviceAccess.requireBackend(hold.get().device(), device(), "event");
            if (!access.driver().waitsForOtherDevices() && !hold.get().device().equals(device())) {
                hold.get().synchronize();
            } else if (hold.get().wasRecorded()) {
                access.driver().waitForEvent(handle, hold.get().handle());
            }
        }
    }

    @Override
    public void keepUntilDone(Buffer buffer) {
        try (Submission work = begin()) {
            work.use(buffer);
        }
    }

    @Override
    public boolean isIdle() {
        requireRunning("be idle");
        synchronizer.report();
        return access.driver().isStreamIdle(handle);
    }

    @Override
    public void synchronize() {
        requireRunning("be synchronized");
        synchronizer.synchronize();
    }

    private void requireRunning(String action) {
        if (recording != null) {
            throw new IllegalStateException("a stream that is being captured runs nothing, so it cannot " + action
                    + ": do that outside the capture");
        }
    }

    @Override
    public long unsafeHandle() {
        return handle;
    }

    @Override
    public void close() {
        if (recording != null) {
            recording.released().complete(true);
            return;
        }
        synchronizer.end();
        if (owned) {
            access.runBlocking(() -> access.driver().destroyStream(handle));
        }
        synchronizer.report();
    }
}
