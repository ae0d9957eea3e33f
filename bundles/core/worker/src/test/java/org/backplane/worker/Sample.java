package org.backplane.worker;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.backplane.api.LiveObject;

/** A service with a method for each thing that a worker must carry, or survive. */
public interface Sample {
    @LiveObject
    interface Counter extends AutoCloseable {
        int next();

        Counter child();

        Counter self();

        MemorySegment memory();

        long unsafeAddress();

        @Override
        void close();
    }

    /** A service that cannot cross. */
    interface Unfit {
        void take(ByteBuffer buffer);
    }

    final class Complaint extends IllegalStateException {
        private static final long serialVersionUID = 1;

        public Complaint(String message) {
            super(message);
        }
    }

    long pid();

    Object echo(Object value);

    void fail(String kind) throws IOException;

    int apply(IntUnaryOperator function, int value);

    <T> T onAnotherThread(Supplier<T> work);

    /** Returns a future that follows another. */
    CompletableFuture<Integer> doubled(CompletableFuture<Integer> future);

    long threadId();

    boolean isSame(Runnable first, Runnable second);

    Counter newCounter();

    int valueOf(Counter counter);

    int openCounters();

    /** Adds each byte of one segment to that of another, from the last to the first. */
    void add(MemorySegment from, MemorySegment to);

    /** Sets the even bytes, after running the action. */
    void setEven(MemorySegment segment, Runnable first);

    void keep(MemorySegment segment);

    byte firstKept();

    MemorySegment ones(int bytes);

    void square(int[] values);

    /** Runs the action, and then waits until so many calls are here. */
    void meet(int parties, Runnable first) throws InterruptedException;

    /** Runs the action, and returns once it is interrupted, with the status still set. */
    void spinUntilInterrupted(Runnable first);

    /** Ends the process by {@code segv}, {@code exit} or {@code abort}, or has it replaced by {@code spoil}. */
    void die(String how);

    /** Starts a process that sleeps, and returns its id. */
    long spawn() throws IOException;
}
