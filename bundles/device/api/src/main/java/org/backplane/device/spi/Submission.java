package org.backplane.device.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/**
 * The queuing of one piece of work on a stream. It checks the caller's stream and buffers, keeps them from being
 * released meanwhile, and notes them so that they are not freed under the work later.
 *
 * {@snippet :
 * try (Submission work = Submission.on(stream, "cuda")) {
 *     long address = work.address(buffer, bytes);
 *     check(library.scale(address, bytes, work.stream()));
 * }
 * }
 *
 * <p>Each stream keeps one for reuse, so nothing is allocated. Close it exactly once, and do not keep it. Closing may
 * wait for the stream, if a buffer was closed meanwhile, so do that with no device made current and no lock held.
 */
public final class Submission implements AutoCloseable {
    private static final int SCRATCH_ALIGNMENT = 16;
    private static final int LEAST_SCRATCH = 512;

    private final DeviceStream stream;
    private final List<Hold<? extends StreamResource>> resources = new ArrayList<>();
    private @Nullable Hold<DeviceStream> streamHold;
    private MemorySegment scratch = MemorySegment.NULL;

    Submission(DeviceStream stream) {
        this.stream = stream;
    }

    /**
     * Begins work on a caller's stream.
     *
     * @param backend the accelerator whose streams the library takes, such as {@code cuda}
     * @throws IllegalArgumentException if the stream is another backend's
     * @throws IllegalStateException if it is closed
     */
    public static Submission on(Stream stream, String backend) {
        Hold<DeviceStream> hold = Hold.unsafeOn(stream, DeviceStream.class);
        Device device = hold.get().device();
        if (!device.backend().equals(backend)) {
            hold.close();
            throw new IllegalArgumentException(
                    "the stream belongs to %s, and this work runs on %s: make one on a device of %2$s"
                            .formatted(device, backend));
        }
        Submission submission = hold.get().begin();
        submission.streamHold = hold;
        return submission;
    }

    /** As {@link #on(Stream, String)}, for work that belongs to one device. A stream of another is refused. */
    public static Submission on(Stream stream, Device device) {
        Submission submission = on(stream, device.backend());
        if (!submission.device().equals(device)) {
            Device other = submission.device();
            submission.close();
            DeviceAccess.requireDevice(other, device, "stream");
        }
        return submission;
    }

    public Device device() {
        return stream.device();
    }

    /** Returns the vendor's handle of the stream. */
    public long stream() {
        return stream.unsafeHandle();
    }

    /** Returns whether the work is being recorded into a graph. It must not wait for the stream then. */
    public boolean isRecorded() {
        return stream.isRecording();
    }

    /**
     * Returns the address of a buffer that the work uses.
     *
     * @param bytes how much of it the work uses
     * @throws IllegalArgumentException if it is another backend's, or device memory of another device
     * @throws IndexOutOfBoundsException if it is too small
     */
    public long address(Buffer buffer, long bytes) {
        return use(buffer).address(0, bytes);
    }

    /** As {@link #address}, for a copy that the vendor makes between devices. The buffer may be any device's. */
    public long peerAddress(Buffer buffer, long bytes) {
        DeviceBuffer used = use(buffer, DeviceBuffer.class);
        DeviceAccess.requireBackend(used.device(), device(), "buffer");
        used.orderAllocationBefore(stream);
        return used.address(0, bytes);
    }

    DeviceBuffer use(Buffer buffer) {
        DeviceBuffer used = use(buffer, DeviceBuffer.class);
        used.prepareFor(stream);
        return used;
    }

    /** Returns the implementation of a live object that the work uses. It throws as {@link Hold#on} does. */
    public <T extends StreamResource> T use(AutoCloseable liveObject, Class<T> implementation) {
        Hold<T> hold = Hold.unsafeOn(liveObject, implementation);
        resources.add(hold);
        return hold.get();
    }

    /**
     * Does as {@link Device#call}, on the stream's own generation. That one would wait for the successor of a bundle
     * that is being updated, while the update waits for this submission.
     */
    public <T extends @Nullable Object> T call(Supplier<T> work) {
        return stream.access().whileCurrent(work);
    }

    /** Returns native memory for the call's arguments, with undefined contents. Each call may return the same. */
    public MemorySegment scratch(int bytes) {
        if (scratch.byteSize() < bytes) {
            scratch = Arena.ofAuto().allocate(Math.max(LEAST_SCRATCH, bytes), SCRATCH_ALIGNMENT);
        }
        return scratch;
    }

    @Override
    public void close() {
        while (!resources.isEmpty()) {
            try (Hold<? extends StreamResource> resource = resources.removeLast()) {
                stream.used(resource);
            }
        }
        Hold<DeviceStream> last = streamHold;
        streamHold = null;
        stream.recycle(this);
        if (last != null) {
            last.close();
        }
    }
}
