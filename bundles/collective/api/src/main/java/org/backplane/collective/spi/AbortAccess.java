package org.backplane.collective.spi;

import java.util.Optional;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import org.backplane.collective.Communicator;
import org.jspecify.annotations.Nullable;

/**
 * Reaches a communicator past its closed handle, until its driver is destroyed. The communicator keeps its generation
 * until then, so the library is mapped under these calls. It is thread-safe.
 */
final class AbortAccess {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private volatile @Nullable Communicator target;

    void open(Communicator communicator) {
        target = communicator;
    }

    /** Returns the call's result, or nothing if the access has ended. */
    <T> Optional<T> call(Function<Communicator, T> call) {
        lock.readLock().lock();
        try {
            return Optional.ofNullable(target).map(call);
        } finally {
            lock.readLock().unlock();
        }
    }

    /** Waits for running calls, and refuses later ones. A closed handle then keeps no class of its backend. */
    void end() {
        lock.writeLock().lock();
        try {
            target = null;
        } finally {
            lock.writeLock().unlock();
        }
    }
}
