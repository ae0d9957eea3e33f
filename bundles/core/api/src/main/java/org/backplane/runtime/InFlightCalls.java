package org.backplane.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Records which gates each thread is inside, so that callers share no cache line and the rare swapper does the work.
 *
 * <p>A slot is two words on cache lines of their own: the mark, which is a gate's id during a call, and the id of the
 * thread that the slot belongs to. A mark goes to the first of three places that can take it:
 *
 * <ol>
 *   <li><b>The thread's home slot.</b> A platform thread owns the slot that its id hashes to until it dies, and marks
 *       it with one store and no fence. {@link ProcessBarrier} makes up for the fence. Between calls the mark holds the
 *       thread's id, so one comparison shows that the slot is both its own and free.
 *   <li><b>A borrowed slot</b>, held for one call and taken by compare-and-set, which is a fence. Virtual threads,
 *       nested calls, threads whose home is taken and hosts with no barrier use these.
 *   <li><b>A map</b>, when so many calls are blocked that no slot nearby is free.
 * </ol>
 *
 * <p>The table has a fixed size and no thread-local variable refers to it. So a million threads cost no memory here,
 * and no thread keeps this bundle's class loader alive.
 */
final class InFlightCalls {
    static final int SLOTS = 1024;
    /** In longs. Processors fetch cache lines in pairs, so neighbours are kept 128 bytes apart. */
    private static final int STRIDE = 16;

    private static final int THREAD = 1;
    /** Where the borrowed slots start. The home slots come before them. */
    private static final int BORROWED = SLOTS * STRIDE;

    private static final int PROBES = 16;
    // A ticket is one of these two, or the complement of a borrowed slot's index.
    private static final int AT_HOME = 1;
    private static final int IN_MAP = Integer.MIN_VALUE;

    private static final long[] TABLE = new long[2 * SLOTS * STRIDE];
    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(long[].class);
    private static final AtomicReferenceArray<@Nullable WeakReference<Thread>> OWNERS =
            new AtomicReferenceArray<>(SLOTS);
    private static final ConcurrentMap<Visit, Integer> OVERFLOW = new ConcurrentHashMap<>();

    private record Visit(long thread, long gate) {}

    private InFlightCalls() {}

    /** Marks this thread as inside a gate. It returns a ticket for {@link #clear}, which is never 0. */
    static int set(long gate) {
        long thread = Thread.currentThread().threadId();
        return trySetAtHome(thread, gate) ? AT_HOME : setAwayFromHome(thread, gate);
    }

    static void clear(int ticket, long gate) {
        if (ticket == AT_HOME) {
            clearAtHome(Thread.currentThread().threadId());
        } else {
            clearAwayFromHome(ticket, gate);
        }
    }

    static boolean trySetAtHome(long thread, long gate) {
        int home = slot(thread);
        if (TABLE[home] != thread) {
            return false;
        }
        // HotSpot's compilers move no access across an opaque one. The processor can, which the barrier covers.
        WORD.setOpaque(TABLE, home, gate);
        return true;
    }

    static void clearAtHome(long thread) {
        WORD.setRelease(TABLE, slot(thread), thread);
    }

    /** Returns whether any thread is inside. It can miss a mark that was set after the last barrier. */
    static boolean anyInside(long gate) {
        for (int slot = 0; slot < TABLE.length; slot += STRIDE) {
            if ((long) WORD.getVolatile(TABLE, slot) == gate) {
                return true;
            }
        }
        return OVERFLOW.keySet().stream().anyMatch(visit -> visit.gate() == gate);
    }

    static Set<Long> threadsInside(long gate) {
        Set<Long> threads = new HashSet<>();
        for (int slot = 0; slot < TABLE.length; slot += STRIDE) {
            if ((long) WORD.getVolatile(TABLE, slot) == gate) {
                threads.add(TABLE[slot + THREAD]);
            }
        }
        OVERFLOW.keySet().stream().filter(visit -> visit.gate() == gate).forEach(visit -> threads.add(visit.thread()));
        return threads;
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
        return TABLE[slot + THREAD] == thread && TABLE[slot] == gate ? 1 : 0;
    }

    static int homeOf(long thread) {
        return (int) thread & (SLOTS - 1);
    }

    private static int slot(long thread) {
        return homeOf(thread) * STRIDE;
    }

    private static int setAwayFromHome(long thread, long gate) {
        if (!Thread.currentThread().isVirtual()) {
            claimHome(thread);
        }
        for (int probe = 0; probe < PROBES; probe++) {
            int slot = BORROWED + slot(thread + probe);
            if (TABLE[slot] == 0 && WORD.compareAndSet(TABLE, slot, 0L, gate)) {
                TABLE[slot + THREAD] = thread;
                return ~slot;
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
            TABLE[~ticket + THREAD] = 0;
            WORD.setRelease(TABLE, ~ticket, 0L);
        }
    }

    /** Takes the home slot for this thread's later calls, unless a living thread has it. */
    private static void claimHome(long thread) {
        WeakReference<Thread> claim = OWNERS.get(homeOf(thread));
        Thread owner = claim == null ? null : claim.get();
        if ((owner == null || !owner.isAlive())
                && ProcessBarrier.isAvailable()
                && OWNERS.compareAndSet(homeOf(thread), claim, new WeakReference<>(Thread.currentThread()))) {
            TABLE[slot(thread) + THREAD] = thread;
            WORD.setRelease(TABLE, slot(thread), thread);
        }
    }
}
