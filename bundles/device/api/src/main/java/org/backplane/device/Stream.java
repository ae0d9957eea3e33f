package org.backplane.device;

import java.lang.foreign.MemorySegment;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A queue of work on one device, which runs in order and beside the work of other streams. It is thread-safe.
 *
 * <p>Arguments are checked before anything is queued. A buffer or event of another backend, or device memory of another
 * device that has not been made a peer, is an {@link IllegalArgumentException}, and a range outside a buffer an {@link IndexOutOfBoundsException}.
 * Queued work cannot be cancelled, so a method that waits for it keeps an interrupt for later.
 */
@LiveObject
@ProviderType
public interface Stream extends AutoCloseable {
    Device device();

    /**
     * Allocates device memory in this stream's order, with undefined contents. Closing the buffer queues its free here,
     * so neither waits for this stream's work. Another stream that uses the buffer waits for the allocation first. A
     * device with no such allocator does as {@link Device#allocate}.
     *
     * @throws IllegalArgumentException if the size is negative
     * @throws IllegalStateException if the stream is being captured
     */
    default Buffer allocate(long bytes) {
        return device().allocate(bytes);
    }

    /**
     * Copies a heap or native segment to the start of a buffer, and waits for that, so that the segment is the caller's
     * again on return. To go on during a copy, use a {@link PinnedBuffer}.
     */
    void copy(MemorySegment from, Buffer to);

    /** Copies a whole buffer to the start of a heap or native segment, and waits for that. */
    void copy(Buffer from, MemorySegment to);

    /** Queues a copy of a whole buffer to the start of another. */
    void copy(Buffer from, Buffer to);

    /** Queues a copy between two ranges, which must not overlap. */
    void copy(Buffer from, long fromOffset, Buffer to, long toOffset, long bytes);

    /** Queues setting every byte of a buffer. */
    void fill(Buffer buffer, byte value);

    /** Makes an event of this device stand for the work queued here so far. */
    void record(Event event);

    /** Makes later work here wait for what the event stands for now. It may be another device's. */
    void waitFor(Event event);

    /** Says that work which another library has queued here uses the buffer, so that it is not freed under that. */
    void keepUntilDone(Buffer buffer);

    /** Returns whether all queued work is done. */
    boolean isIdle();

    /** Waits for all queued work, and throws the failure of any of it. */
    void synchronize();

    /** Unsafe: returns the vendor's handle for another library, which must not use it after {@link #close}. */
    long unsafeHandle();

    /** Waits for all queued work, and destroys the stream. */
    @Override
    void close();
}
