package org.backplane.device.spi;

import java.time.Duration;
import org.backplane.device.Device;
import org.backplane.device.Event;
import org.backplane.spi.Hold;

/** The checked event. */
final class DeviceEvent implements Event {
    private final Site site;
    private final long handle;
    private volatile boolean recorded;

    DeviceEvent(Site site) {
        this.site = site;
        this.handle = site.blocking(site.driver()::createEvent);
    }

    long handle() {
        return handle;
    }

    boolean wasRecorded() {
        return recorded;
    }

    void recordOn(long stream) {
        site.driver().recordEvent(stream, handle);
        recorded = true;
    }

    @Override
    public Device device() {
        return site.device();
    }

    @Override
    public boolean isComplete() {
        return !recorded || site.driver().isEventComplete(handle);
    }

    @Override
    public void synchronize() {
        if (recorded) {
            site.runBlocking(() -> site.driver().synchronizeEvent(handle));
        }
    }

    @Override
    public Duration since(Event start) {
        try (Hold<DeviceEvent> hold = Hold.on(start, DeviceEvent.class)) {
            DeviceEvent first = hold.get();
            Site.requireDevice(first.device(), device(), "event");
            if (!first.recorded || !recorded) {
                throw new IllegalStateException(
                        "an event that was never recorded has no time: record both on a stream");
            }
            first.synchronize();
            synchronize();
            return site.driver().elapsed(first.handle, handle);
        }
    }

    @Override
    public void close() {
        site.runBlocking(() -> site.driver().destroyEvent(handle));
    }
}
