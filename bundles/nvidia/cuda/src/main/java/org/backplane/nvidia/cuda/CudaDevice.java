package org.backplane.nvidia.cuda;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.backplane.device.DeviceProperties;
import org.backplane.device.spi.DeviceDriver;
import org.backplane.runtime.Ffm;
import org.jspecify.annotations.Nullable;

/** One card's raw calls. All memory has one address space, so the driver tells its kind from an address. */
final class CudaDevice implements DeviceDriver {
    private static final int LONGEST_NAME = 256;

    private final PrimaryContext context;
    private final DeviceBinding cuda;
    private final int architecture;

    CudaDevice(PrimaryContext context) {
        this.context = context;
        this.cuda = context.driver().devices();
        this.architecture = 10 * attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    }

    PrimaryContext context() {
        return context;
    }

    int architecture() {
        return architecture;
    }

    int attribute(int attribute) {
        int[] value = new int[1];
        context.check("cuDeviceGetAttribute", cuda.cuDeviceGetAttribute(value, attribute, context.device()));
        return value[0];
    }

    @Override
    public DeviceProperties properties() {
        byte[] name = new byte[LONGEST_NAME];
        long[] memory = new long[1];
        context.check("cuDeviceGetName", cuda.cuDeviceGetName(name, name.length, context.device()));
        context.check("cuDeviceTotalMem", cuda.cuDeviceTotalMem(memory, context.device()));
        return new DeviceProperties(
                Ffm.readChars(MemorySegment.ofArray(name)),
                "sm_" + architecture,
                attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                memory[0]);
    }

    @Override
    public long freeMemory() {
        return context.create("cuMemGetInfo", free -> cuda.cuMemGetInfo(free, new long[1]));
    }

    @Override
    public <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        return context.whileCurrent(work);
    }

    @Override
    public long allocate(Memory memory, long bytes) {
        return switch (memory) {
            case DEVICE -> context.create("cuMemAlloc", address -> cuda.cuMemAlloc(address, bytes));
            case HOST ->
                context.create(
                        "cuMemHostAlloc",
                        address -> cuda.cuMemHostAlloc(address, bytes, DeviceBinding.CU_MEMHOSTALLOC_PORTABLE));
        };
    }

    @Override
    public void free(Memory memory, long address) {
        switch (memory) {
            case DEVICE -> context.call("cuMemFree", () -> cuda.cuMemFree(address));
            case HOST -> context.call("cuMemFreeHost", () -> cuda.cuMemFreeHost(address));
        }
    }

    /** The stream does not wait for the default stream, so other libraries' work there stays apart from it. */
    @Override
    public long createStream() {
        return context.create(
                "cuStreamCreate", stream -> cuda.cuStreamCreate(stream, DeviceBinding.CU_STREAM_NON_BLOCKING));
    }

    @Override
    public void destroyStream(long stream) {
        context.call("cuStreamDestroy", () -> cuda.cuStreamDestroy(stream));
    }

    @Override
    public void synchronizeStream(long stream) {
        context.call("cuStreamSynchronize", () -> cuda.cuStreamSynchronize(stream));
    }

    @Override
    public boolean isStreamIdle(long stream) {
        return isReady("cuStreamQuery", () -> cuda.cuStreamQuery(stream));
    }

    private boolean isReady(String function, IntSupplier query) {
        int status = context.status(query);
        if (status == DeviceBinding.CUDA_ERROR_NOT_READY) {
            return false;
        }
        context.check(function, status);
        return true;
    }

    @Override
    public void copy(long stream, Memory toMemory, long to, Memory fromMemory, long from, long bytes) {
        IntSupplier copy = () -> cuda.cuMemcpyAsync(to, from, bytes, stream);
        if (toMemory == Memory.HOST && fromMemory == Memory.HOST) {
            context.callBlocking("cuMemcpyAsync", copy); // The driver waits for the stream, and copies on this thread.
        } else {
            context.call("cuMemcpyAsync", copy);
        }
    }

    @Override
    public void fill(long stream, Memory memory, long address, byte value, long bytes) {
        context.call("cuMemsetD8Async", () -> cuda.cuMemsetD8Async(address, value, bytes, stream));
    }

    @Override
    public long createEvent() {
        return context.create("cuEventCreate", event -> cuda.cuEventCreate(event, DeviceBinding.CU_EVENT_DEFAULT));
    }

    @Override
    public void destroyEvent(long event) {
        context.call("cuEventDestroy", () -> cuda.cuEventDestroy(event));
    }

    @Override
    public void recordEvent(long stream, long event) {
        context.call("cuEventRecord", () -> cuda.cuEventRecord(event, stream));
    }

    @Override
    public void waitForEvent(long stream, long event) {
        context.call("cuStreamWaitEvent", () -> cuda.cuStreamWaitEvent(stream, event, 0));
    }

    @Override
    public boolean isEventComplete(long event) {
        return isReady("cuEventQuery", () -> cuda.cuEventQuery(event));
    }

    @Override
    public void synchronizeEvent(long event) {
        context.call("cuEventSynchronize", () -> cuda.cuEventSynchronize(event));
    }

    @Override
    public Duration elapsed(long startEvent, long endEvent) {
        float[] milliseconds = new float[1];
        context.call("cuEventElapsedTime", () -> cuda.cuEventElapsedTime(milliseconds, startEvent, endEvent));
        return Duration.ofNanos(Math.round(milliseconds[0] * 1e6));
    }
}
