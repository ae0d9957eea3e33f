package org.backplane.module.tvmffi.model;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The virtual machines of one model. Each serves one call at a time, and they share the executable's weights. Callers
 * wait in the order of their arrival when all are busy. It is thread-safe.
 */
final class MachinePool {
    private final int size;
    private final Semaphore idle;
    private final AtomicReferenceArray<@Nullable Thread> users;

    MachinePool(int size) {
        this.size = size;
        this.idle = new Semaphore(size, true);
        this.users = new AtomicReferenceArray<>(size);
    }

    /** Returns the number of a machine, which the same thread must {@link #give} back. */
    int take() {
        Thread current = Thread.currentThread();
        if (idle.hasQueuedThreads() || !idle.tryAcquire()) {
            await(current);
        }
        for (int machine = 0; ; machine = (machine + 1) % size) {
            if (users.get(machine) == null && users.compareAndSet(machine, null, current)) {
                return machine;
            }
        }
    }

    private void await(Thread current) {
        if (IntStream.range(0, size).noneMatch(machine -> current.equals(users.get(machine)))) {
            idle.acquireUninterruptibly();
        } else if (!idle.tryAcquire()) {
            throw new IllegalStateException("a callback of a model has called that model while all its instances are"
                    + " busy, and could wait for ever: raise backplane.modules.instances");
        }
    }

    void give(int machine) {
        users.setRelease(machine, null);
        idle.release();
    }
}
