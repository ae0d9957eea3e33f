package org.backplane.device.spi;

import java.time.Duration;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.spi.Hold;

/** The {@link Event} of every backend. It knows whether it was recorded, since vendors differ on one that was not. */
final class DeviceEvent implements Event {
    private final DeviceAccess access;
    private final long handle;
    private volatile boolean recorded;

    DeviceEvent(DeviceAccess access) {
        this.access = access;
        this.handle = access.blocking(access.driver()::createEvent);
    }

    long handle() {
        return handle;
    }

    boolean wasRecorded() {
        return recorded;
    }

    void recordOn(long stream) {
        access.driver().recordEvent(stream, handle);
        recorded = true;
    }

    @Override
    public Device device() {
        return access.device();
    }

    @Override
    public boolean isComplete() {
        return !recorded || access.driver().isEventComplete(handle);
    }

    @Override
    public void synchronize() {
        if (recorded) {
            access.runBlocking(() -> access.driver().synchronizeEvent(handle));
        }
    }

    @Override
    public Duration since(Event start) {
        try (Hold<DeviceEvent> hold = Hold.on(start, DeviceEvent.class)) {
            DeviceEvent first = hold.get();
            DeviceAccess.requireDevice(first.device(), device(), "event");
            if (!first.recorded || !recorded) {
                throw new IllegalStateException(
                        "an event that was never recorded has no time: record both on a stream");
            }
            first.synchronize();
            synchronize();
            return access.driver().elapsed(first.handle, handle);
        }
    }

    @Override
    public void close() {
        access.runBlocking(() -> access.driver().destroyEvent(handle));
    }
}
