package org.backplane.tensor;

import org.backplane.device.Device;

/**
 * The name of the device that has a tensor's memory. Unlike a {@link Device}, it needs no running backend.
 *
 * @param backend the name of an accelerator backend: {@code host}, {@code cuda} or {@code ascend}, among others
 */
public record DeviceId(String backend, int index) {
    /** Ordinary memory of this process. */
    public static final DeviceId HOST = new DeviceId("host", 0);

    /**
     * Checks a name.
     *
     * @throws IllegalArgumentException if the backend is blank or the index is negative
     */
    public DeviceId {
        if (backend.isBlank() || index < 0) {
            throw new IllegalArgumentException(
                    "a device has a backend's name and an index from 0, such as cuda:0, not " + backend + ":" + index);
        }
    }

    public static DeviceId of(Device device) {
        return new DeviceId(device.backend(), device.index());
    }

    /** Returns whether it is a device of the {@code host} backend, whose memory the processor can read. */
    public boolean isHost() {
        return backend.equals(HOST.backend);
    }

    /** Returns its name, such as {@code cuda:0}. */
    @Override
    public String toString() {
        return backend + ":" + index;
    }
}
