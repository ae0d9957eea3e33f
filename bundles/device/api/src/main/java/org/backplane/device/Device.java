package org.backplane.device;

import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/**
 * One device of one backend. It is a value that holds nothing native, so it needs no closing and stays valid when the
 * backend's bundle is updated. Two are equal if they have the same backend and index.
 */
public final class Device {
    private final Accelerator accelerator;
    private final String backend;
    private final int index;

    /** For providers. The accelerator must follow that one backend. */
    public Device(Accelerator accelerator, String backend, int index) {
        this.accelerator = accelerator;
        this.backend = backend;
        this.index = index;
    }

    /** Returns the name of its backend, such as {@code cuda}. */
    public String backend() {
        return backend;
    }

    public int index() {
        return index;
    }

    public DeviceProperties properties() {
        return accelerator.properties(index);
    }

    /** Returns how many bytes of its memory are free now. */
    public long freeMemory() {
        return accelerator.freeMemory(index);
    }

    /**
     * Allocates device memory, with undefined contents.
     *
     * @throws IllegalArgumentException if the size is negative
     * @throws BackplaneException if there is not enough memory
     */
    public Buffer allocate(long bytes) {
        return accelerator.allocate(index, bytes);
    }

    /** Allocates host memory that the backend's devices can copy to and from while the caller goes on. */
    public PinnedBuffer allocatePinned(long bytes) {
        return accelerator.allocatePinned(index, bytes);
    }

    public Stream newStream() {
        return accelerator.newStream(index);
    }

    public Event newEvent() {
        return accelerator.newEvent(index);
    }

    /**
     * Runs calls to another native library that expects a current device. They run on a platform thread with this device
     * current: the caller's own, unless that is virtual.
     */
    public <T extends @Nullable Object> T call(Supplier<T> work) {
        return accelerator.call(index, work);
    }

    /** As {@link #call}, for work with no result. */
    public void run(Runnable work) {
        call(() -> {
            work.run();
            return true;
        });
    }

    /**
     * Unsafe: wraps device memory that another library owns, and that must outlast the buffer. Closing the buffer waits
     * for the work that uses it, and frees nothing.
     */
    public Buffer unsafeAdoptBuffer(long address, long bytes) {
        return accelerator.unsafeAdoptBuffer(index, address, bytes);
    }

    /**
     * Unsafe: wraps a stream of this device that another library owns, and that must outlast the result. Closing that
     * waits for its work, and destroys nothing.
     */
    public Stream unsafeAdoptStream(long handle) {
        return accelerator.unsafeAdoptStream(index, handle);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Device device && index == device.index && backend.equals(device.backend);
    }

    @Override
    public int hashCode() {
        return 31 * backend.hashCode() + index;
    }

    /** Returns its name, such as {@code cuda:0}. */
    @Override
    public String toString() {
        return backend + ":" + index;
    }
}
