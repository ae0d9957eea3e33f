package org.backplane.ascend.hccl;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.backplane.device.Device;
import org.backplane.spi.CallThreads;

/** An {@code HcclComm}, and the way to call functions on it. */
record Comm(Hcomm hcomm, long handle, Device device, Card card, CallThreads threads) {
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

    HcclBinding hccl() {
        return card.hccl();
    }

    <T> T onCard(Supplier<T> work) {
        return card.call(threads, work);
    }

    void runOnCard(Runnable work) {
        onCard(() -> {
            work.run();
            return true;
        });
    }

    /** It may come after the generation's end, and so takes none of its threads. */
    void destroy() {
        card.callOnce("hccl destroy", () -> {
            destroy(hccl(), handle);
            return true;
        });
    }

    /** Calls the named function of {@code libhcomm.so} with the device current, and throws unless it succeeds. */
    void call(String function, ToIntFunction<HcommBinding> call) {
        HcommBinding binding = hcomm.require(function);
        runOnCard(() -> hccl().check(function, call.applyAsInt(binding)));
    }
}
