package org.backplane.ascend.runtime;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.backplane.device.DeviceProperties;
import org.backplane.device.spi.DeviceDriver;
import org.backplane.spi.CallThreads;
import org.jspecify.annotations.Nullable;

/** One Ascend card. */
final class AclDriver implements DeviceDriver {
    private record MemoryInfo(long free, long total) {}

    /** What {@code acl_rt.h} asks of both addresses of a queued copy within the card. */
    private static final long COPY_ALIGNMENT = 64;

    private static final long PATTERN_BYTES = 256 << 10;

    private final AclBinding acl;
    private final int index;
    private final CallThreads threads;
    private final DeviceContext context;

    /** For each value that pinned memory was filled with, device memory that is full of it. */
    private final Map<Byte, Long> patterns = new ConcurrentHashMap<>();

    AclDriver(AclBinding acl, int index, CallThreads threads) {
        this.acl = acl;
        this.index = index;
        this.threads = threads;
        this.context = new DeviceContext(acl, index, threads);
    }

    @Override
    public <T extends @Nullable Object> T whileCurrent(Supplier<T> work) {
        return context.whileCurrent(work);
    }

    private void call(String function, IntSupplier call) {
        whileCurrent(() -> {
            acl.check(function, call.getAsInt());
            return true;
        });
    }

    private long make(String function, ToIntFunction<long[]> call) {
        long[] made = new long[1];
        call(function, () -> call.applyAsInt(made));
        return made[0];
    }

    @Override
    public DeviceProperties properties() {
        String chip = requireNonNullElse(whileCurrent(acl::aclrtGetSocName), "unknown");
        long[] cores = new long[1];
        if (acl.hasDeviceInfo()) {
            call(
                    "aclrtGetDeviceInfo",
                    () -> acl.aclrtGetDeviceInfo(index, AclBinding.ACL_DEV_ATTR_AICORE_CORE_NUM, cores));
        } else if (acl.hasDeviceCapability()) {
            call(
                    "aclGetDeviceCapability",
                    () -> acl.aclGetDeviceCapability(index, AclBinding.ACL_DEVICE_INFO_AI_CORE_NUM, cores));
        }
        return new DeviceProperties(chip, chip, (int) cores[0], memory().total());
    }

    @Override
    public long freeMemory() {
        return memory().free();
    }

    private MemoryInfo memory() {
        long[] free = new long[1];
        long[] total = new long[1];
        call("aclrtGetMemInfo", () -> acl.aclrtGetMemInfo(AclBinding.ACL_HBM_MEM, free, total));
        return new MemoryInfo(free[0], total[0]);
    }

    @Override
    public long allocate(Memory memory, long bytes) {
        return switch (memory) {
            case DEVICE ->
                make("aclrtMalloc", made -> acl.aclrtMalloc(made, bytes, AclBinding.ACL_MEM_MALLOC_HUGE_FIRST));
            case HOST -> make("aclrtMallocHost", made -> acl.aclrtMallocHost(made, bytes));
        };
    }

    @Override
    public void free(Memory memory, long address) {
        switch (memory) {
            case DEVICE -> call("aclrtFree", () -> acl.aclrtFree(address));
            case HOST -> call("aclrtFreeHost", () -> acl.aclrtFreeHost(address));
        }
    }

    @Override
    public long createStream() {
        return make("aclrtCreateStream", acl::aclrtCreateStream);
    }

    @Override
    public void destroyStream(long stream) {
        call("aclrtDestroyStream", () -> acl.aclrtDestroyStream(stream));
    }

    @Override
    public void synchronizeStream(long stream) {
        call("aclrtSynchronizeStream", () -> acl.aclrtSynchronizeStream(stream));
    }

    @Override
    public boolean isStreamIdle(long stream) {
        int[] status = new int[1];
        call("aclrtStreamQuery", () -> acl.aclrtStreamQuery(stream, status));
        return status[0] == AclBinding.ACL_STREAM_STATUS_COMPLETE;
    }

    @Override
    public boolean abortStream(long stream) {
        return acl.hasStreamAbort()
                && whileCurrent(() -> {
                    int status = acl.aclrtStreamAbort(stream);
                    if (status == AclBinding.ACL_ERROR_RT_FEATURE_NOT_SUPPORT) {
                        return false; // Chips before Atlas A2.
                    }
                    acl.check("aclrtStreamAbort", status);
                    return true;
                });
    }

    @Override
    public void copy(long stream, Memory toMemory, long to, Memory fromMemory, long from, long bytes) {
        int kind = kindOf(toMemory, fromMemory);
        if (canQueue(kind, to, from)) {
            call("aclrtMemcpyAsync", () -> acl.aclrtMemcpyAsync(to, bytes, from, bytes, kind, stream));
            return;
        }
        // Waiting for the stream first keeps the order.
        threads.runIfVirtual(() -> {
            synchronizeStream(stream);
            call("aclrtMemcpy", () -> acl.aclrtMemcpy(to, bytes, from, bytes, kind));
        });
    }

    private static int kindOf(Memory to, Memory from) {
        if (to == Memory.HOST) {
            return from == Memory.HOST ? AclBinding.ACL_MEMCPY_HOST_TO_HOST : AclBinding.ACL_MEMCPY_DEVICE_TO_HOST;
        }
        return from == Memory.HOST ? AclBinding.ACL_MEMCPY_HOST_TO_DEVICE : AclBinding.ACL_MEMCPY_DEVICE_TO_DEVICE;
    }

    private static boolean canQueue(int kind, long to, long from) {
        return switch (kind) {
            case AclBinding.ACL_MEMCPY_HOST_TO_HOST -> false;
            case AclBinding.ACL_MEMCPY_DEVICE_TO_DEVICE -> to % COPY_ALIGNMENT == 0 && from % COPY_ALIGNMENT == 0;
            default -> true;
        };
    }

    @Override
    public void fill(long stream, Memory memory, long address, byte value, long bytes) {
        if (memory == Memory.DEVICE) {
            int unsigned = Byte.toUnsignedInt(value);
            call("aclrtMemsetAsync", () -> acl.aclrtMemsetAsync(address, bytes, unsigned, bytes, stream));
            return;
        }
        // That function would set host memory at once, ahead of the stream's work. Copies from the card keep the order.
        threads.runIfVirtual(() -> {
            long pattern = patterns.computeIfAbsent(value, this::newPattern);
            for (long done = 0; done < bytes; done += PATTERN_BYTES) {
                copy(
                        stream,
                        Memory.HOST,
                        address + done,
                        Memory.DEVICE,
                        pattern,
                        Math.min(PATTERN_BYTES, bytes - done));
            }
        });
    }

    private long newPattern(byte value) {
        long pattern = allocate(Memory.DEVICE, PATTERN_BYTES);
        try {
            call(
                    "aclrtMemset",
                    () -> acl.aclrtMemset(pattern, PATTERN_BYTES, Byte.toUnsignedInt(value), PATTERN_BYTES));
        } catch (RuntimeException e) {
            free(Memory.DEVICE, pattern);
            throw e;
        }
        return pattern;
    }

    /** Frees the driver's own memory. Every stream must have ended. */
    void freePatterns() {
        patterns.values().forEach(pattern -> free(Memory.DEVICE, pattern));
    }

    /** Only this form of event can be recorded again without a reset. */
    @Override
    public long createEvent() {
        int flags = AclBinding.ACL_EVENT_SYNC | AclBinding.ACL_EVENT_TIME_LINE;
        return make("aclrtCreateEventExWithFlag", made -> acl.aclrtCreateEventExWithFlag(made, flags));
    }

    @Override
    public void destroyEvent(long event) {
        call("aclrtDestroyEvent", () -> acl.aclrtDestroyEvent(event));
    }

    /** Recording is what takes one of the card's events, and it waits while none is free. */
    @Override
    public void recordEvent(long stream, long event) {
        threads.runIfVirtual(() -> call("aclrtRecordEvent", () -> acl.aclrtRecordEvent(event, stream)));
    }

    @Override
    public boolean waitsForOtherDevices() {
        return false;
    }

    @Override
    public void waitForEvent(long stream, long event) {
        call("aclrtStreamWaitEvent", () -> acl.aclrtStreamWaitEvent(stream, event));
    }

    @Override
    public boolean isEventComplete(long event) {
        int[] status = new int[1];
        call("aclrtQueryEventStatus", () -> acl.aclrtQueryEventStatus(event, status));
        return status[0] == AclBinding.ACL_EVENT_RECORDED_STATUS_COMPLETE;
    }

    @Override
    public void synchronizeEvent(long event) {
        call("aclrtSynchronizeEvent", () -> acl.aclrtSynchronizeEvent(event));
    }

    @Override
    public Duration elapsed(long startEvent, long endEvent) {
        float[] millis = new float[1];
        call("aclrtEventElapsedTime", () -> acl.aclrtEventElapsedTime(millis, startEvent, endEvent));
        return Duration.ofNanos(Math.round(millis[0] * 1e6));
    }
}
