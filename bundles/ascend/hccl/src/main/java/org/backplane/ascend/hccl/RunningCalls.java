package org.backplane.ascend.hccl;

import java.util.function.Supplier;

/**
 * Counts the calls that are inside HCCL for one communicator, so that an abort can tell when it is safe to destroy that
 * communicator under a call that is stuck connecting. It is thread-safe.
 */
final class RunningCalls {
    private int connecting;
    private int others;
    private boolean aborted;
    private boolean doomed;
    private boolean memoryLent;

    /** Runs a call that may wait for other ranks to connect. After an abort, none begins. */
    <T> T connecting(Supplier<T> call) {
        synchronized (this) {
            requireNot(aborted);
            connecting++;
        }
        try {
            return call.get();
        } finally {
            synchronized (this) {
                connecting--;
            }
        }
    }

    /** Runs any other call, unless the communicator is being destroyed. */
    <T> T other(Supplier<T> call) {
        synchronized (this) {
            requireNot(doomed);
            others++;
        }
        try {
            return call.get();
        } finally {
            synchronized (this) {
                others--;
            }
        }
    }

    private static void requireNot(boolean ended) {
        if (ended) {
            throw new IllegalStateException("this communicator of hccl was aborted: close it, and join a new one");
        }
    }

    /** Notes that a caller is about to get a buffer of the communicator's own memory, which a destroy would free. */
    synchronized void lendMemory() {
        requireNot(doomed);
        memoryLent = true;
    }

    synchronized boolean hasLentMemory() {
        return memoryLent;
    }

    /** Lets no call connect any more, and returns whether this is the first abort. */
    synchronized boolean abort() {
        boolean first = !aborted;
        aborted = true;
        return first;
    }

    synchronized boolean isConnecting() {
        return connecting > 0;
    }

    synchronized boolean isDoomed() {
        return doomed;
    }

    /** Refuses all later calls if the communicator can be destroyed under those that run, and returns whether it can. */
    synchronized boolean tryDoom() {
        doomed |= connecting > 0 && others == 0 && !memoryLent;
        return doomed;
    }
}
