package org.backplane.ascend.hccl;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.backplane.runtime.Ffm;
import org.backplane.spi.CallThreads;
import org.backplane.spi.DaemonThreads;

/**
 * A card's context, and the way to call HCCL in it.
 *
 * <p>HCCL remembers the device that a thread had at its first call, and most functions never ask again. A thread that
 * served two cards would get the first one's resources for both. So HCCL is called only on threads that serve one.
 */
record Card(HcclBinding hccl, long context) {
    /** What Linux gives a native thread, and so what the library expects. */
    static final long STACK_BYTES = 8L << 20;

    /** Returns the card that is current on this thread. */
    static Card current(HcclBinding hccl) {
        long[] context = new long[1];
        hccl.check("aclrtGetCurrentContext", hccl.aclrtGetCurrentContext(context));
        return new Card(hccl, context[0]);
    }

    /** Calls HCCL on threads that no other card uses. */
    <T> T call(CallThreads own, Supplier<T> work) {
        return own.call(() -> inContext(work));
    }

    /** Calls HCCL on a new thread, which works also after the generation has ended. */
    <T> T callOnce(String job, Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(() -> inContext(work), task -> startThread(job, task))
                    .join();
        } catch (CompletionException e) {
            throw Ffm.unchecked(requireNonNullElse(e.getCause(), e));
        }
    }

    static void startThread(String job, Runnable task) {
        DaemonThreads.create(job, STACK_BYTES, task).start();
    }

    /** The thread must not have served another card. */
    void makeCurrent() {
        hccl.check("aclrtSetCurrentContext", hccl.aclrtSetCurrentContext(context));
    }

    private <T> T inContext(Supplier<T> work) {
        makeCurrent();
        return work.get();
    }
}
