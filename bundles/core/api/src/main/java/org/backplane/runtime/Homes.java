package org.backplane.runtime;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Tells which thread owns each place in a fixed table. A platform thread keeps the place that its id hashes to until it
 * dies, and so may use it with plain stores. Unlike a thread-local variable, that keeps no class loader alive.
 */
public final class Homes {
    private final AtomicReferenceArray<@Nullable WeakReference<Thread>> owners;

    public Homes(int places) {
        this.owners = new AtomicReferenceArray<>(places);
    }

    /**
     * Gives a place to the current thread, and returns true just that once. It is refused while its owner lives, and to
     * virtual threads, which are too many and too brief.
     */
    public boolean claim(int place) {
        Thread thread = Thread.currentThread();
        if (thread.isVirtual()) {
            return false;
        }
        WeakReference<Thread> claim = owners.get(place);
        Thread owner = claim == null ? null : claim.get();
        return (owner == null || !owner.isAlive()) && owners.compareAndSet(place, claim, new WeakReference<>(thread));
    }
}
