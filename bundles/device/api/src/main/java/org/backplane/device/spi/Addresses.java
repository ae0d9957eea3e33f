package org.backplane.device.spi;

import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.spi.Hold;

/** Checks of a caller's buffers for work that is not queued at once, such as a node of a graph. */
public final class Addresses {
    private Addresses() {}

    /**
     * Returns the address of a buffer, and has it held.
     *
     * @throws IllegalArgumentException if the device cannot reach it
     * @throws IndexOutOfBoundsException if it has fewer bytes
     */
    public static long of(Buffer buffer, long bytes, Device device, Holds holds) {
        try (Hold<DeviceBuffer> hold = Hold.on(buffer, DeviceBuffer.class)) {
            hold.get().requireReachableFrom(device);
            long address = hold.get().address(0, bytes);
            holds.add(hold);
            return address;
        }
    }

    /** Throws {@link IllegalArgumentException} if two ranges of this size overlap. */
    public static void requireApart(long from, long to, long bytes) {
        if (Math.abs(from - to) < bytes) {
            throw new IllegalArgumentException("the two ranges overlap: copy through another buffer");
        }
    }
}
