package org.backplane.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Records which gates each thread is inside, so that callers share no cache line and the rare swapper does the work.
 *
 * <p>A slot is two words on cache lines of their own: a thread's id, and the id of the gate that it is inside. A mark
 * goes to the first of three places that can take it:
 *
 * <ol>
 *   <li><b>The thread's home slot.</b> A platform thread owns the slot that its id hashes to until it dies, and marks
 *       it with one store and no fence. {@link ProcessBarrier} makes up for the fence.
 *   <li><b>A borrowed slot</b>, held for one call and taken by compare-and-set, which is a fence. Virtual threads,
 *       nested calls, threads whose home is taken and hosts with no barrier use these.
 *   <li><b>A map</b>, when so many calls are blocked that no slot nearby is free.
 * </ol>
 *
 * <p>The table has a fixed size and no thread-local variable refers to it. So a million threads cost no memory here,
 * and no thread keeps this bundle's class loader alive.
 */
final class Marks {
    private static final int SLOTS = 1024;
    /** In longs. Processors fetch cache lines in pairs, so neighbours are kept 128 bytes apart. */
    private static final int STRIDE = 16;

    private static final int THREAD = 0;
    private static final int GATE = 1;
    private static final int BORROWED = SLOTS * STRIDE;
    private static final int PROBES = 16;
    private static final int IN_MAP = Integer.MIN_VALUE;

    private static final long[] TABLE = new long[2 * SLOTS * STRIDE];
    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(long[].class);
    private static final AtomicReferenceArray<@Nullable WeakReference<Thread>> OWNERS =
            new AtomicReferenceArray<>(SLOTS);
    private static final ConcurrentMap<Visit, Integer> OVERFLOW = new ConcurrentHashMap<>();

    private record Visit(long thread, long gate) {}

    private Marks() {}

    /** Marks this thread as inside a gate, and returns a ticket for {@link #clear} that is never 0. */
    static int set(long gate) {
        long thread = Thread.currentThread().threadId();
        int home = slot(thread);
        if (TABLE[home + THREAD] == thread && TABLE[home + GATE] == 0) {
            // HotSpot's compilers move no access across an opaque one. Only the processor can, and the barrier covers
            // that.
            WORD.setOpaque(TABLE, home + GATE, gate);
            return home + GATE;
        }
        return setAwayFromHome(thread, gate);
    }

    static void clear(int ticket, long gate) {
        if (ticket > 0) {
            WORD.setRelease(TABLE, ticket, 0L);
        } else {
            clearAwayFromHome(ticket, gate);
        }
    }

    /** Returns whether any thread is inside. It can miss a mark that was set after the last barrier. */
    static boolean anyInside(long gate) {
        for (int slot = 0; slot < TABLE.length; slot += STRIDE) {
            if ((long) WORD.getVolatile(TABLE, slot + GATE) == gate) {
                return true;
            }
        }
        return OVERFLOW.keySet().stream().anyMatch(visit -> visit.gate() == gate);
    }

    /** Returns how many calls of this thread are inside. */
    static int depth(long gate) {
        long thread = Thread.currentThread().threadId();
        int depth = OVERFLOW.getOrDefault(new Visit(thread, gate), 0) + holds(slot(thread), thread, gate);
        for (int probe = 0; probe < PROBES; probe++) {
            depth += holds(BORROWED + slot(thread + probe), thread, gate);
        }
        return depth;
    }

    private static int holds(int slot, long thread, long gate) {
        return TABLE[slot + THREAD] == thread && TABLE[slot + GATE] == gate ? 1 : 0;
    }

    private static int slot(long thread) {
        return ((int) thread & (SLOTS - 1)) * STRIDE;
    }

    private static int setAwayFromHome(long thread, long gate) {
        if (!Thread.currentThread().isVirtual()) {
            claimHome(thread);
        }
        for (int probe = 0; probe < PROBES; probe++) {
            int slot = BORROWED + slot(thread + probe);
            if (TABLE[slot + GATE] == 0 && WORD.compareAndSet(TABLE, slot + GATE, 0L, gate)) {
                TABLE[slot + THREAD] = thread;
                return -slot;
            }
        }
        OVERFLOW.merge(new Visit(thread, gate), 1, Integer::sum);
        VarHandle.fullFence();
        return IN_MAP;
    }

    private static void clearAwayFromHome(int ticket, long gate) {
        if (ticket == IN_MAP) {
            Visit visit = new Visit(Thread.currentThread().threadId(), gate);
            OVERFLOW.computeIfPresent(visit, (_, depth) -> depth == 1 ? null : depth - 1);
        } else {
            TABLE[-ticket + THREAD] = 0;
            WORD.setRelease(TABLE, -ticket + GATE, 0L);
        }
    }

    /** Takes the home slot for this thread's later calls, unless a living thread has it. */
    private static void claimHome(long thread) {
        int home = slot(thread);
        WeakReference<Thread> claim = OWNERS.get(home / STRIDE);
        Thread owner = claim == null ? null : claim.get();
        if ((owner == null || !owner.isAlive())
                && ProcessBarrier.isAvailable()
                && OWNERS.compareAndSet(home / STRIDE, claim, new WeakReference<>(Thread.currentThread()))) {
            TABLE[home + THREAD] = thread;
        }
    }
}
