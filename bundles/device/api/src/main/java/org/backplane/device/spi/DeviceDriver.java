package org.backplane.device.spi;

import java.time.Duration;
import java.util.function.Supplier;
import org.backplane.api.NativeCallException;
import org.backplane.device.DeviceProperties;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Unsafe: a vendor's calls for one device, on raw addresses and handles. {@link CheckedAccelerator} has checked every
 * argument, keeps each alive during the call, and never passes a size of 0.
 *
 * <p>Each method is thread-safe, makes the device current by itself, and throws {@link NativeCallException}. Those that
 * may block are called on platform threads alone. The others may be called on a virtual thread, and then must not park
 * while the device is current.
 */
@ConsumerType
public interface DeviceDriver {
    /** Where an address points. */
    enum Memory {
        DEVICE,
        /** Page-locked, or else ordinary memory whose copy is followed at once by a wait for the stream. */
        HOST
    }

    /** May block. */
    DeviceProperties properties();

    /** May block. */
    long freeMemory();

    /** Runs the work with this device current, and then restores what was current if the vendor allows. May block. */
    <T extends @Nullable Object> T whileCurrent(Supplier<T> work);

    /** Returns an address. Host memory is page-locked, for all the backend's devices. May block. */
    long allocate(Memory memory, long bytes);

    /** No queued work uses the memory any more. May block. */
    void free(Memory memory, long address);

    /**
     * Page-locks host memory that starts at a page, for all the backend's devices, or returns false if the vendor cannot.
     * A worker's pinned buffers are made so, since its parent must map them too. May block.
     */
    default boolean register(long address, long bytes) {
        return false;
    }

    /** Undoes {@link #register}. No queued work uses the memory any more. May block. */
    default void unregister(long address) {}

    /** Returns false if the calls that may block wait in Java, so that a virtual thread can make them itself. */
    default boolean blocksInNativeCode() {
        return true;
    }

    /** Returns whether the device has {@link #allocateOnStream} and {@link #freeOnStream}. */
    default boolean allocatesOnStreams() {
        return false;
    }

    /** Queues an allocation of device memory, and returns its address. {@link #free} can free it too. May block. */
    default long allocateOnStream(long stream, long bytes) {
        throw new UnsupportedOperationException("this device does not allocate in a stream's order");
    }

    /** Queues the free of memory from {@link #allocateOnStream}. May block. */
    default void freeOnStream(long stream, long address) {
        throw new UnsupportedOperationException("this device does not free in a stream's order");
    }

    /** Returns whether work on another device of the backend, given by its index, may use this device's memory. */
    default boolean isReachableFrom(int peer) {
        return false;
    }

    /** May block. */
    long createStream();

    /** The stream is idle, or its work has failed. May block. */
    void destroyStream(long stream);

    /** May block. */
    void synchronizeStream(long stream);

    boolean isStreamIdle(long stream);

    /** Ends the stream's running work and drops the rest, or returns false if the vendor cannot. May block. */
    default boolean abortStream(long stream) {
        return false;
    }

    /** Queues a copy. */
    void copy(long stream, Memory toMemory, long to, Memory fromMemory, long from, long bytes);

    /** Queues a fill. */
    void fill(long stream, Memory memory, long address, byte value, long bytes);

    /** Returns a timed event. May block. */
    long createEvent();

    /** Queued work may still record it or wait for it. May block. */
    void destroyEvent(long event);

    void recordEvent(long stream, long event);

    /** Returns whether a stream can wait for another device's event. If not, the caller waits in its stead. */
    default boolean waitsForOtherDevices() {
        return true;
    }

    /** The event was recorded, and may be another device's if {@link #waitsForOtherDevices}. */
    void waitForEvent(long stream, long event);

    /** The event was recorded. */
    boolean isEventComplete(long event);

    /** The event was recorded. May block. */
    void synchronizeEvent(long event);

    /** Both events were recorded and waited for. */
    Duration elapsed(long startEvent, long endEvent);
}
