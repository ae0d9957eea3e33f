package org.backplane.benchmarks.stress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Brings a caller and a closer together within nanoseconds. jcstress aligns its actors only once for many states, and
 * a closer's system call takes a hundred times as long as a call, so they would never meet by themselves.
 */
final class Race {
    private static final int SPINS_BEFORE_PARKING = 1 << 14;
    private static final int LONGEST_HEAD_START_NANOS = 1500;
    private static final int SLOW_STORES = 24;
    // In longs.
    private static final int PAGE = 512;
    private static final int OTHER_LINE = 32;
    /** Larger than the caches, so that a store to it waits for memory. */
    private static final long[] COLD = new long[1 << 23];

    private final AtomicInteger arrivals = new AtomicInteger();

    /** Returns on both threads at about the same time. Which one is first, and by how much, is random. */
    void start() {
        meet(2);
        spinUpTo(LONGEST_HEAD_START_NANOS);
    }

    static void spinUpTo(int nanos) {
        long end = System.nanoTime() + ThreadLocalRandom.current().nextInt(nanos);
        while (System.nanoTime() - end < 0) {
            Thread.onSpinWait();
        }
    }

    /**
     * Starts as an application that has just written to memory. Those stores hold back the call's mark in the
     * processor's store buffer, and that delay is what the barrier is for.
     */
    void startBehindStores() {
        int at = ThreadLocalRandom.current().nextInt();
        // Other lines of the same pages, so that the later stores wait for memory alone and not for page tables.
        store(at ^ OTHER_LINE, 0);
        start();
        store(at, 1);
    }

    private static void store(int at, long value) {
        for (int i = 0; i < SLOW_STORES; i++) {
            COLD[(at + i * PAGE) & (COLD.length - 1)] = value;
        }
    }

    /** Waits until the other thread is here too. */
    void finish() {
        meet(4);
    }

    private void meet(int expected) {
        arrivals.incrementAndGet();
        for (int spins = 0; arrivals.get() < expected; spins++) {
            if (spins < SPINS_BEFORE_PARKING) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(1);
            }
        }
    }
}
