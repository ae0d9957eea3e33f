package org.backplane.module.tvmffi.call;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicInteger;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/**
 * The storage of a tensor that a model has made. TVM's runtime frees it and is never unloaded, so it needs no live
 * object, which would be a tenth of a small model's call. It gets one only when a caller asks for the memory itself.
 */
final class ModelResult implements Tensor.Storage {
    private static final int CLOSED = Integer.MIN_VALUE;
    private static final Cleaner CLEANER = Cleaner.create();

    /** Runs after the last user of a closed tensor, or when one that is open has been forgotten. */
    private record Release(long object, AtomicInteger users) implements Runnable {
        @Override
        public void run() {
            if (users.get() >= 0) {
                Log.warn("a model's result was never closed: use try-with-resources");
            }
            ReferenceCounts.release(object);
        }
    }

    private final ObjectOwner owner;
    private final long object;
    private final AtomicInteger users = new AtomicInteger();
    private final Cleaner.Cleanable release;
    private @Nullable AdoptedTensor guarded;

    /** Takes a new reference to a tensor object. */
    ModelResult(ObjectOwner owner, long object) {
        this.owner = owner;
        this.object = object;
        ReferenceCounts.retain(object);
        this.release = CLEANER.register(this, new Release(object, users));
    }

    private boolean tryAcquire() {
        return users.getAndUpdate(now -> now < 0 ? now : now + 1) >= 0;
    }

    @Override
    public void acquire() {
        if (!tryAcquire()) {
            throw new IllegalStateException("this result of a model is closed: copy it before you close it");
        }
    }

    @Override
    public void release() {
        if (users.decrementAndGet() == CLOSED) {
            end();
        }
    }

    @Override
    public MemorySegment guard(MemorySegment memory) {
        if (!tryAcquire()) {
            try (Arena ended = Arena.ofShared()) {
                return Ffm.unsafeSegment(memory.address(), memory.byteSize(), ended);
            }
        }
        try {
            synchronized (users) {
                if (guarded == null) {
                    guarded = new AdoptedTensor(owner, object);
                }
                return guarded.guard(memory);
            }
        } finally {
            release();
        }
    }

    @Override
    public void close() {
        if (users.getAndUpdate(now -> now | CLOSED) == 0) {
            end();
        }
    }

    /** The count orders this after every {@link #guard}. */
    private void end() {
        if (guarded != null) {
            guarded.close();
        }
        release.clean();
    }
}
