package org.backplane.module.tvmffi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.runtime.Homes;

/**
 * Native memory for the arguments and the result of one call, named by its address.
 *
 * <p>Frames come from a fixed table. A platform thread owns the home frame that its id hashes to until it dies, and
 * takes it with one plain store. Virtual threads and nested calls borrow one by compare-and-set. Unlike thread-local
 * buffers, that costs a million virtual threads nothing.
 */
final class Frames {
    private static final int COUNT = 256;
    private static final int SIZE = 512;
    private static final int PROBES = 8;

    /** A frame's first word is this during a call. Otherwise it is its owner's id, or 0 in a frame to borrow. */
    private static final long TAKEN = -1;

    private static final int TICKET = 8;
    private static final int RESULT = 16;
    private static final int ARGUMENTS = 32;

    private static final long HALF = (long) COUNT * SIZE;
    private static final MemorySegment TABLE = Arena.ofAuto().allocate(2 * HALF, SIZE);
    private static final long HOMES = TABLE.address();
    private static final long BORROWED = HOMES + HALF;
    private static final Homes OWNERS = new Homes(COUNT);
    private static final Map<Long, MemorySegment> EXTRA = new ConcurrentHashMap<>();

    private Frames() {}

    /** Returns a frame whose result is None. It has room for at least one argument. */
    static long take(int arguments) {
        long thread = Thread.currentThread().threadId();
        long frame = HOMES + offset(thread);
        if (arguments <= (SIZE - ARGUMENTS) / Abi.ANY_SIZE && Memory.getLong(frame) == thread) {
            Memory.putLong(frame, TAKEN);
        } else {
            frame = takeAnother(thread, arguments);
        }
        Memory.putAny(result(frame), Abi.NONE, 0);
        return frame;
    }

    private static long offset(long hash) {
        return (hash & (COUNT - 1)) * SIZE;
    }

    private static long takeAnother(long thread, int arguments) {
        if (OWNERS.claim((int) (offset(thread) / SIZE))) {
            Memory.putLong(HOMES + offset(thread), thread); // For this thread's later calls.
        }
        long size = ARGUMENTS + (long) Abi.ANY_SIZE * Math.max(1, arguments);
        for (int probe = 0; size <= SIZE && probe < PROBES; probe++) {
            // Far from the neighbours, which threads of the same pool are using.
            long frame = BORROWED + offset(thread + 37L * probe);
            if (Memory.compareAndSet(frame, 0, TAKEN)) {
                return frame;
            }
        }
        MemorySegment extra = Arena.ofAuto().allocate(size, Abi.ANY_SIZE);
        EXTRA.put(extra.address(), extra);
        return extra.address();
    }

    static void give(long frame) {
        if (Long.compareUnsigned(frame - HOMES, HALF) < 0) {
            Memory.putLong(frame, Thread.currentThread().threadId());
        } else if (Long.compareUnsigned(frame - BORROWED, HALF) < 0) {
            Memory.putRelease(frame, 0);
        } else {
            EXTRA.remove(frame);
        }
    }

    /** Returns where a call keeps what it must remember until it leaves. */
    static long ticket(long frame) {
        return frame + TICKET;
    }

    static long result(long frame) {
        return frame + RESULT;
    }

    static long argument(long frame, int index) {
        return frame + ARGUMENTS + (long) Abi.ANY_SIZE * index;
    }
}
