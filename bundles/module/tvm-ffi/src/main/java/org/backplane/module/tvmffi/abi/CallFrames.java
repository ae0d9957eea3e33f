package org.backplane.module.tvmffi.abi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.runtime.Route;

/**
 * Native memory for the arguments and the result of one call, named by its address.
 *
 * <p>Frames come from a fixed table. A platform thread's outermost call has a frame of its own. Any other borrows
 * one by compare-and-set. Unlike thread-local buffers, that costs a million virtual threads nothing.
 */
public final class CallFrames {
    private static final int SIZE = 512;
    private static final int TO_BORROW = 256;
    private static final int PROBES = 8;

    /** A frame's first word is this while it is borrowed, and otherwise 0. */
    private static final long TAKEN = -1;

    private static final int TICKET = 8;
    private static final int RESULT = 16;
    private static final int ARGUMENTS = 32;

    /** How many arguments fit in a frame of the table. */
    public static final int ROOM = (SIZE - ARGUMENTS) / Abi.ANY_SIZE;

    private static final MemorySegment TABLE = Arena.ofAuto().allocate((long) (Route.HOMES + TO_BORROW) * SIZE, SIZE);
    private static final long HOMES = TABLE.address();
    private static final long BORROWED = HOMES + (long) Route.HOMES * SIZE;
    private static final Map<Long, MemorySegment> EXTRA = new ConcurrentHashMap<>();

    private CallFrames() {}

    /** Returns the frame of this platform thread's outermost call, with None as its result. */
    public static long home() {
        return cleared(HOMES + (long) Route.homeOf(Thread.currentThread().threadId()) * SIZE);
    }

    /** Returns a frame to {@link #give} back, with None as its result. It has room for at least one argument. */
    public static long take(int arguments) {
        long thread = Thread.currentThread().threadId();
        for (int probe = 0; arguments <= ROOM && probe < PROBES; probe++) {
            // Far from the neighbours, which threads of the same pool are using.
            long frame = BORROWED + ((thread + 37L * probe) & (TO_BORROW - 1)) * SIZE;
            if (Memory.compareAndSet(frame, 0, TAKEN)) {
                return cleared(frame);
            }
        }
        MemorySegment extra =
                Arena.ofAuto().allocate(ARGUMENTS + (long) Abi.ANY_SIZE * Math.max(1, arguments), Abi.ANY_SIZE);
        EXTRA.put(extra.address(), extra);
        return extra.address();
    }

    private static long cleared(long frame) {
        Memory.putAny(result(frame), Abi.NONE, 0);
        return frame;
    }

    public static void give(long frame) {
        if (Long.compareUnsigned(frame - BORROWED, (long) TO_BORROW * SIZE) < 0) {
            Memory.putRelease(frame, 0);
        } else {
            EXTRA.remove(frame);
        }
    }

    /** Returns where a call keeps its gate's ticket. */
    public static long ticket(long frame) {
        return frame + TICKET;
    }

    public static long result(long frame) {
        return frame + RESULT;
    }

    public static long argument(long frame, int index) {
        return frame + ARGUMENTS + (long) Abi.ANY_SIZE * index;
    }
}
