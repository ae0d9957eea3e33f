package org.backplane.ascend.hccl;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToIntFunction;
import org.backplane.device.Device;

/** An {@code HcclComm}, and the way to call a resource function on it. */
record Comm(HcclBinding hccl, Hcomm hcomm, long handle, Device device) {
    private static final Duration LONGEST_DESTROY = Duration.ofSeconds(30);
    private static final Duration RETRY = Duration.ofMillis(2);

    /** The device must be current. HCCL says "try again" while one of its threads uses the communicator. */
    static void destroy(HcclBinding hccl, long handle) {
        long start = System.nanoTime();
        int status = hccl.HcclCommDestroy(handle);
        while (status == HcclBinding.HCCL_E_AGAIN && System.nanoTime() - start < LONGEST_DESTROY.toNanos()) {
            LockSupport.parkNanos(RETRY.toNanos());
            status = hccl.HcclCommDestroy(handle);
        }
        hccl.check("HcclCommDestroy", status);
    }

    /** Calls the named function of {@code libhcomm.so} with the device current, and throws unless it succeeds. */
    void call(String function, ToIntFunction<HcommBinding> call) {
        HcommBinding binding = hcomm.require(function);
        device.run(() -> hccl.check(function, call.applyAsInt(binding)));
    }
}
