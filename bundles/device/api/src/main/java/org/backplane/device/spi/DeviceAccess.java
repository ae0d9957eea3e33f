package org.backplane.device.spi;

import java.util.function.Supplier;
import org.backplane.device.Device;
import org.backplane.spi.CallThreads;
import org.jspecify.annotations.Nullable;

/** A device, with the driver and the platform threads through which one generation of its backend calls it. */
record DeviceAccess(Device device, DeviceDriver driver, CallThreads threads) {
    <T extends @Nullable Object> T blocking(Supplier<T> work) {
        return driver.blocksInNativeCode() ? threads.callIfVirtual(work) : work.get();
    }

    /** The work is another library's, so it gets a platform thread whatever the driver is. */
    <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        return threads.callIfVirtual(() -> driver.whileCurrent(work));
    }

    void runBlocking(Runnable work) {
        if (driver.blocksInNativeCode()) {
            threads.runIfVirtual(work);
        } else {
            work.run();
        }
    }

    static void requireBackend(Device owner, Device user, String kind) {
        if (!owner.backend().equals(user.backend())) {
            throw foreign(owner, user, kind);
        }
    }

    static void requireDevice(Device owner, Device user, String kind) {
        if (!owner.equals(user)) {
            throw foreign(owner, user, kind);
        }
    }

    private static IllegalArgumentException foreign(Device owner, Device user, String kind) {
        return new IllegalArgumentException(
                "the %s belongs to %s, and cannot be used on %s: make one on %3$s".formatted(kind, owner, user));
    }
}
