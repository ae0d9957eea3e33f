package org.backplane.device.spi;

import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.spi.Hold;

/** Buffers and raw addresses outside a {@link Submission}, as for a node of a graph. */
public final class Addresses {
    private Addresses() {}

    /**
     * Returns the address of a buffer, and adds a hold on the buffer to {@code holds}.
     *
     * @throws IllegalArgumentException if the device cannot reach it
     * @throws IndexOutOfBoundsException if it has fewer bytes
     */
    public static long of(Buffer buffer, long bytes, Device device, Holds holds) {
        try (Hold<DeviceBuffer> hold = Hold.on(buffer, DeviceBuffer.class)) {
            hold.get().prepareFor(device);
            long address = hold.get().address(0, bytes);
            holds.add(hold);
            return address;
        }
    }

    /**
     * Unsafe: as {@link Device#unsafeAdoptBuffer}, for a backend that will free the memory. Closing the buffer is not
     * enough for that, since it returns at once while a call or a graph holds the buffer.
     *
     * @param unused runs when the buffer is closed and nothing uses it any more, on the thread that let go last
     */
    public static Buffer unsafeLend(Device device, long address, long bytes, Runnable unused) {
        Buffer buffer = device.unsafeAdoptBuffer(address, bytes);
        try (Hold<DeviceBuffer> hold = Hold.on(buffer, DeviceBuffer.class)) {
            hold.get().afterRelease(unused);
        }
        return buffer;
    }

    /** Keeps the live object that owns an adopted buffer's memory until the buffer is closed and nothing uses it. */
    public static void keepWhileUsed(Buffer adopted, Hold<?> memoryOwner) {
        try (Hold<DeviceBuffer> hold = Hold.on(adopted, DeviceBuffer.class)) {
            hold.get().afterRelease(memoryOwner.again()::close);
        }
    }

    /** Throws {@link IllegalArgumentException} if two ranges of this size overlap. */
    public static void requireApart(long from, long to, long bytes) {
        if (Math.abs(from - to) < bytes) {
            throw new IllegalArgumentException("the two ranges overlap: copy through another buffer");
        }
    }
}
