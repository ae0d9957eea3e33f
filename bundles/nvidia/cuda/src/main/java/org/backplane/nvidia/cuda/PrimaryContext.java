package org.backplane.nvidia.cuda;

import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One device's primary context, retained at its first use. It is thread-safe.
 *
 * <p>The current context belongs to the OS thread. So each call pushes it and pops it, which leaves another library's
 * context as it was, and nothing in between may park a virtual thread.
 */
final class PrimaryContext implements AutoCloseable {
    private final Driver driver;
    private final DeviceBinding binding;
    private final int device;
    private volatile long handle;

    PrimaryContext(Driver driver, int ordinal) {
        this.driver = driver;
        this.binding = driver.devices();
        int[] found = new int[1];
        check("cuDeviceGet", binding.cuDeviceGet(found, ordinal));
        this.device = found[0];
    }

    Driver driver() {
        return driver;
    }

    /** Returns the {@code CUdevice}. */
    int device() {
        return device;
    }

    /** Returns a {@code CUdevice_attribute}, which needs no context. */
    int attribute(int attribute) {
        int[] value = new int[1];
        check("cuDeviceGetAttribute", binding.cuDeviceGetAttribute(value, attribute, device));
        return value[0];
    }

    long handle() {
        long known = handle;
        return known != 0 ? known : driver.threads().callIfVirtual(this::retain);
    }

    private synchronized long retain() {
        if (handle == 0) {
            long[] context = new long[1];
            check("cuDevicePrimaryCtxRetain", binding.cuDevicePrimaryCtxRetain(context, device));
            handle = context[0];
        }
        return handle;
    }

    void push() {
        check("cuCtxPushCurrent", binding.cuCtxPushCurrent(handle()));
    }

    void pop() {
        // It fails only if the work has popped the context itself, and then that work's own outcome matters more.
        binding.cuCtxPopCurrent(MemorySegment.NULL);
    }

    <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        push();
        try {
            return work.get();
        } finally {
            pop();
        }
    }

    /** As {@link #whileCurrent}, for work that may block or take a lock. */
    <T extends @Nullable Object> T blocking(Supplier<T> work) {
        return driver.threads().callIfVirtual(() -> whileCurrent(work));
    }

    /** Makes one call in this context, and returns its status. */
    int status(IntSupplier call) {
        return whileCurrent(call::getAsInt);
    }

    void call(String function, IntSupplier call) {
        check(function, status(call));
    }

    void callBlocking(String function, IntSupplier call) {
        check(function, blocking(call::getAsInt));
    }

    /** Makes a call that gives back one handle or address. */
    long create(String function, ToIntFunction<long[]> call) {
        long[] made = new long[1];
        callBlocking(function, () -> call.applyAsInt(made));
        return made[0];
    }

    void check(String function, int status) {
        driver.statuses().check(function, status);
    }

    /** The driver counts its users, so the context stays for other generations and other libraries. */
    @Override
    public synchronized void close() {
        if (handle != 0) {
            handle = 0;
            check("cuDevicePrimaryCtxRelease", binding.cuDevicePrimaryCtxRelease(device));
        }
    }
}
