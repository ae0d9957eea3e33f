package org.backplane.runtime;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The way into one generation. Once it is closed and idle, no call is inside and none will be.
 *
 * <p>A caller marks itself and then reads {@code closed}. The closer writes {@code closed}, fences every thread and
 * then reads the marks. So either the caller sees the gate closed, or the closer sees the mark.
 *
 * <p>That holds on ARM too, whose processors reorder more than x86's. An emulator does not show that, so here is why:
 *
 * <ol>
 *   <li><b>Entering at home</b> is a plain store of the mark and an acquiring load ({@code str}, {@code ldar}), which
 *       the processor may swap. The closer's barrier makes each other thread pass a full fence, in an interrupt or a
 *       context switch, after {@code closed} is visible and before the marks are read. Interrupts are precise, so that
 *       fence has a place in the caller's program order. If it is after the store, the closer sees the mark. If it is
 *       before, the load follows it too, and sees the gate closed. A {@link Route}'s destination is read the same way.
 *   <li><b>Entering elsewhere</b> is a compare-and-set or a full fence, and then a volatile read. The closer's write
 *       and reads are volatile, so Java's memory model orders the four with no barrier.
 *   <li><b>The call</b> cannot begin early, since nothing moves above an acquiring load. That load also makes all that
 *       was written before the destination was published visible.
 *   <li><b>Leaving</b> is a releasing store ({@code stlr}), which the closer reads with an acquiring load. So each access
 *       of the call is done before the library is unmapped or its memory freed. Instructions that were fetched ahead of
 *       the return are dropped, and cannot fault.
 *   <li><b>The plain reads</b> in {@link Marks} look for the thread's own id, which no other thread writes. A thread
 *       sees its own writes in order, and a slot's next user is ordered after the last one by the release and the
 *       compare-and-set, or by the death of that thread.
 * </ol>
 */
public final class Gate {
    /** What {@link #tryEnter()} returns when the gate is closed. */
    public static final int REFUSED = 0;

    static final Gate CLOSED = new Gate(Long.MIN_VALUE, true);

    private static final AtomicLong IDS = new AtomicLong();
    private static final long FIRST_PAUSE = Duration.ofMillis(1).toNanos() / 50;
    private static final long LONGEST_PAUSE = Duration.ofMillis(20).toNanos();

    /** Negative, so that a mark differs from every thread's id. The next number is the mark of {@link #enterHeld}. */
    private final long id;

    private volatile boolean closed;

    public Gate() {
        this(IDS.addAndGet(-2), false);
    }

    private Gate(long id, boolean closed) {
        this.id = id;
        this.closed = closed;
    }

    /**
     * Returns a ticket that the same thread must give to {@link #exit}, or {@link #REFUSED}. A thread that is inside
     * may always enter again, since the drain is waiting for its outer call.
     */
    public int tryEnter() {
        int ticket = InFlightCalls.set(id);
        return closed ? admitIfNested(ticket) : ticket;
    }

    private int admitIfNested(int ticket) {
        if (InFlightCalls.depth(id) > 1 || InFlightCalls.depth(id + 1) > 0) {
            return ticket;
        }
        exit(ticket);
        return REFUSED;
    }

    public void exit(int ticket) {
        InFlightCalls.clear(ticket, id);
    }

    long id() {
        return id;
    }

    /**
     * Records that this thread runs the generation's code while something else keeps that alive: a live object's count,
     * or a caller that waits for this thread. It then counts as inside for its nested calls, and not for the drain.
     */
    public int enterHeld() {
        return InFlightCalls.set(id + 1);
    }

    public void exitHeld(int ticket) {
        InFlightCalls.clear(ticket, id + 1);
    }

    public boolean holdsCurrentThread() {
        return InFlightCalls.depth(id) > 0 || InFlightCalls.depth(id + 1) > 0;
    }

    /** Returns the ids of the threads whose calls are inside, for a report. It may be a moment out of date. */
    public Set<Long> threadsInside() {
        return InFlightCalls.threadsInside(id);
    }

    /** Returns the ids of the threads that are in a call on a live object. */
    public Set<Long> threadsInObjects() {
        return InFlightCalls.threadsInside(id + 1);
    }

    /** Refuses new calls from now on. */
    public void close() {
        closed = true;
    }

    /**
     * Waits until the calls inside this closed gate have left, and returns false if that took too long. It polls, so
     * that leaving costs a caller one store.
     */
    public boolean awaitIdle(Duration limit) throws InterruptedException {
        if (!closed) {
            throw new IllegalStateException("an open gate never stays idle: close it first");
        }
        ProcessBarrier.run();
        long start = System.nanoTime();
        long allowed = TimeUnit.NANOSECONDS.convert(limit);
        for (long pause = FIRST_PAUSE; InFlightCalls.anyInside(id); pause = Math.min(2 * pause, LONGEST_PAUSE)) {
            long left = allowed - (System.nanoTime() - start);
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.sleep(Math.min(pause, left));
        }
        return true;
    }
}
