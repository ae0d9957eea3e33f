package org.backplane.nvidia.cuda;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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
    private final MemoryBinding memoryCalls;
    private final int architecture;
    private final boolean hasPool;

    /** The indices of the devices that may use this one's memory. */
    private final Set<Integer> peers = ConcurrentHashMap.newKeySet();

    CudaDevice(PrimaryContext context) {
        this.context = context;
        this.cuda = context.driver().devices();
        this.memoryCalls = context.driver().memory();
        this.hasPool = memoryCalls.hasMemoryPools()
                && context.attribute(MemoryBinding.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
        this.architecture = 10 * context.attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + context.attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    }

    PrimaryContext context() {
        return context;
    }

    int architecture() {
        return architecture;
    }

    boolean canAccess(CudaDevice peer) {
        int[] possible = new int[1];
        context.check(
                "cuDeviceCanAccessPeer",
                memoryCalls.cuDeviceCanAccessPeer(possible, context.device(), peer.context.device()));
        return possible[0] != 0;
    }

    /** Lets another device use this one's memory. */
    void admit(CudaDevice user, int index) {
        long own = context.handle();
        int status = user.context.blocking(() -> memoryCalls.cuCtxEnablePeerAccess(own, 0));
        if (status != MemoryBinding.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
            context.check("cuCtxEnablePeerAccess", status);
        }
        // Access between contexts does not cover what a pool has allocated.
        if (hasPool) {
            MemoryBinding.CUmemAccessDesc access = new MemoryBinding.CUmemAccessDesc(
                    new MemoryBinding.CUmemLocation(MemoryBinding.CU_MEM_LOCATION_TYPE_DEVICE, user.context.device()),
                    MemoryBinding.CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
            long pool = pool();
            context.callBlocking("cuMemPoolSetAccess", () -> memoryCalls.cuMemPoolSetAccess(pool, access, 1));
        }
        peers.add(index);
    }

    @Override
    public boolean isReachableFrom(int peer) {
        return peers.contains(peer);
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
                context.attribute(DeviceBinding.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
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

    @Override
    public boolean register(long address, long bytes) {
        context.call(
                "cuMemHostRegister",
                () -> cuda.cuMemHostRegister(address, bytes, DeviceBinding.CU_MEMHOSTREGISTER_PORTABLE));
        return true;
    }

    @Override
    public void unregister(long address) {
        context.call("cuMemHostUnregister", () -> cuda.cuMemHostUnregister(address));
    }

    @Override
    public boolean allocatesOnStreams() {
        return hasPool;
    }

    /** Returns the default pool. Another library may make its own the current one, which our peers could not reach. */
    private long pool() {
        return context.create(
                "cuDeviceGetDefaultMemPool", pool -> memoryCalls.cuDeviceGetDefaultMemPool(pool, context.device()));
    }

    @Override
    public long allocateOnStream(long stream, long bytes) {
        long pool = pool();
        return context.create(
                "cuMemAllocFromPoolAsync",
                address -> memoryCalls.cuMemAllocFromPoolAsync(address, bytes, pool, stream));
    }

    @Override
    public void freeOnStream(long stream, long address) {
        context.call("cuMemFreeAsync", () -> memoryCalls.cuMemFreeAsync(address, stream));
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
