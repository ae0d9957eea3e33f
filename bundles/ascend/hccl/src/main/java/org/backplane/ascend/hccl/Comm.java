package org.backplane.ascend.hccl;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.backplane.api.NativeCallException;
import org.backplane.device.Device;
import org.backplane.runtime.Log;
import org.backplane.spi.CallThreads;

/** An {@code HcclComm}, the way to call functions on it, and its end. It is thread-safe. */
final class Comm {
    private static final Duration LONGEST_DESTROY = Duration.ofSeconds(30);
    private static final Duration RETRY = Duration.ofMillis(2);

    /**
     * HCCL also destroys a communicator that a call is just about to use, so a call must have run for a second to count
     * as stuck. That is measured in pauses, since the collector may stop both threads for longer.
     */
    private static final int PAUSES_UNTIL_STUCK = 500;

    private final Hcomm hcomm;
    private final long handle;
    private final Device device;
    private final Card card;
    private final CallThreads threads;
    private final RunningCalls calls = new RunningCalls();

    /** Whether an abort has destroyed the communicator. It is complete unless one is still trying. */
    private volatile CompletableFuture<Boolean> destroyedEarly = CompletableFuture.completedFuture(false);

    Comm(Hcomm hcomm, long handle, Device device, Card card, CallThreads threads) {
        this.hcomm = hcomm;
        this.handle = handle;
        this.device = device;
        this.card = card;
        this.threads = threads;
    }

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

    Hcomm hcomm() {
        return hcomm;
    }

    HcclBinding hccl() {
        return card.hccl();
    }

    long handle() {
        return handle;
    }

    Device device() {
        return device;
    }

    RunningCalls calls() {
        return calls;
    }

    /** Calls HCCL with the device current. */
    <T> T onCard(Supplier<T> work) {
        return card.call(threads, () -> calls.other(work));
    }

    /** As {@link #onCard}, for one function that may wait for other ranks to connect. It throws unless that succeeds. */
    void connect(String function, ToIntFunction<HcclBinding> call) {
        card.call(threads, () -> check(function, calls.connecting(() -> call.applyAsInt(hccl()))));
    }

    /** Calls the named function of {@code libhcomm.so} with the device current, and throws unless it succeeds. */
    void call(String function, ToIntFunction<HcommBinding> call) {
        HcommBinding binding = hcomm.require(function);
        onCard(() -> check(function, call.applyAsInt(binding)));
    }

    private boolean check(String function, int status) {
        hccl().check(function, status);
        return true;
    }

    /** Throws if a function has reported success and left its result empty, as some do on chips that lack them. */
    static long requireResult(String function, long result) {
        if (result == 0) {
            throw new NativeCallException(
                    function,
                    HcclBinding.HCCL_E_NOT_SUPPORT,
                    "it reported success and did nothing, as CANN 9.0.0 does on Atlas A2 and A3: use a newer CANN");
        }
        return result;
    }

    /**
     * Lets no call connect any more, and ends one that is stuck doing so. The only way to end it is to destroy the
     * communicator.
     *
     * @return false if a call may be stuck, and the communicator cannot be destroyed under it
     */
    synchronized boolean abortConnecting(Chip chip) {
        boolean first = calls.abort();
        if (!calls.isConnecting()) {
            return true;
        }
        // The second implementation frees a communicator without asking whether it is in use.
        if (chip.newPath() || calls.hasLentMemory()) {
            return false;
        }
        if (first) {
            destroyedEarly =
                    CompletableFuture.supplyAsync(this::destroyIfStuck, task -> Card.startThread("hccl abort", task));
        }
        return true;
    }

    private boolean destroyIfStuck() {
        try {
            card.makeCurrent();
            for (long pauses = 0; calls.isConnecting(); pauses++) {
                if (pauses >= PAUSES_UNTIL_STUCK && calls.tryDoom()) {
                    int status = hccl().HcclCommDestroy(handle);
                    if (status != HcclBinding.HCCL_E_AGAIN) {
                        return check("HcclCommDestroy", status);
                    }
                }
                LockSupport.parkNanos(RETRY.toNanos());
            }
            return false;
        } catch (NativeCallException e) {
            Log.get().log(Level.WARNING, "aborting a Communicator of hccl failed", e);
            return calls.isDoomed(); // Half destroyed, it must not be destroyed again.
        }
    }

    /** It may come after the generation's end, and so takes none of its threads. */
    void destroy() {
        if (!destroyedEarly.join()) {
            card.callOnce("hccl destroy", () -> {
                destroy(hccl(), handle);
                return true;
            });
        }
    }
}
