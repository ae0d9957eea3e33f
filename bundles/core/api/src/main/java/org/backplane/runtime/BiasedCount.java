package org.backplane.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The part of a handle's count that one thread keeps with no atomic instruction. Most live objects are used by one thread,
 * and two atomic instructions cost more than the native call between them.
 *
 * <p>The true count is the shared one plus this one, so either side may give up what the other took. That sum need not
 * be known while the handle's holder keeps it above zero. Before the holder lets go, it {@linkplain #revoke revokes} the
 * bias, in the way that a {@link Gate} closes: the thread stores its count and then reads {@code revoked}, and the revoker
 * sets that, fences every thread, and then reads the count. So a change is either seen and merged, or made again on the
 * shared count. The argument for ARM in {@link Gate} holds here too.
 */
final class BiasedCount {
    /** Stands for a handle that is never biased. No thread has its id. */
    static final BiasedCount NONE = new BiasedCount(new AtomicInteger(), 0);

    /** How far the thread's count may drift, as when other threads close the objects that it makes. */
    private static final int LIMIT = 1 << 12;

    /** Added to the shared count meanwhile, so that the drift never brings it to zero. */
    private static final int RESERVE = 2 * LIMIT;

    private static final VarHandle LOCAL;

    static {
        try {
            LOCAL = MethodHandles.lookup().findVarHandle(BiasedCount.class, "local", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final AtomicInteger shared;
    private final long thread;
    private int local;
    private int merged;
    private volatile boolean revoked;

    private BiasedCount(AtomicInteger shared, long thread) {
        this.shared = shared;
        this.thread = thread;
        this.revoked = thread == 0;
    }

    /** Biases a count to the current thread, which must hold one of its counts. */
    static BiasedCount toCurrentThread(AtomicInteger shared) {
        if (!ProcessBarrier.isAvailable()) {
            return NONE;
        }
        shared.addAndGet(RESERVE);
        return new BiasedCount(shared, Thread.currentThread().threadId());
    }

    /** Changes the count, or returns false if the caller must change the shared one. */
    boolean tryAdd(int change) {
        if (thread != Thread.currentThread().threadId() || revoked) {
            return false;
        }
        int next = local + change;
        if (Math.abs(next) > LIMIT) {
            return false;
        }
        // HotSpot's compilers move no access across this store. The processor can, which the barrier covers.
        LOCAL.setRelease(this, next);
        return !revoked || wasMerged(next);
    }

    private synchronized boolean wasMerged(int count) {
        return merged == count;
    }

    /** Returns once the shared count is the whole count, for good. */
    synchronized void revoke() {
        if (!revoked) {
            revoked = true;
            if (thread != Thread.currentThread().threadId()) {
                ProcessBarrier.run();
            }
            merged = (int) LOCAL.getAcquire(this);
            shared.addAndGet(merged - RESERVE);
        }
    }
}
