package org.backplane.module.tvmffi.call;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackendRetiredException;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.DlTensors;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Handle;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/**
 * The storage of a tensor that a kernel has made. A live object counts its users. It gets an arena only when a caller
 * asks for the memory itself, since closing a shared arena makes a handshake with every thread of the JVM.
 */
final class AdoptedTensor implements Tensor.Storage {
    private static final Duration RETRY = Duration.ofMillis(2);

    /** What the live object owns. It does not refer to that, so that a forgotten tensor is noticed. */
    private static final class Contents implements LiveObjects.TensorHandle {
        private final Handle<?> handle;
        private final Tensors tensors;
        private final ObjectReference reference;
        private @Nullable Arena arena;
        private @Nullable MemorySegment view;
        private boolean closed;

        Contents(Handle<?> handle, ObjectOwner owner, long object) {
            this.handle = handle;
            this.tensors = owner.engine().tensors;
            this.reference = new ObjectReference(owner, object);
        }

        private synchronized MemorySegment guard(MemorySegment memory) {
            if (view == null) {
                @SuppressWarnings("MustBeClosedChecker") // Here, or by close().
                Arena made = Arena.ofShared();
                view = Ffm.unsafeSegment(memory.address(), memory.byteSize(), made);
                if (closed) {
                    made.close();
                } else {
                    arena = made;
                    tensors.adopted.put(made.scope(), handle);
                }
            }
            return view;
        }

        @Override
        public void close() {
            Arena open;
            synchronized (this) {
                closed = true;
                open = arena;
            }
            if (open == null) {
                reference.close();
            } else if (tryClose(open)) {
                release(open);
            } else {
                // The call that uses it may be below this very frame.
                DaemonThreads.start("tensor release", () -> {
                    closeWhenIdle(open);
                    release(open);
                });
            }
        }

        private void release(Arena ended) {
            tensors.adopted.remove(ended.scope());
            reference.close();
        }
    }

    private final LiveObjects.TensorHandle lease;
    private final Contents contents;

    AdoptedTensor(ObjectOwner owner, long object) {
        Contents[] made = new Contents[1];
        this.lease = owner.root()
                .own(
                        LiveObjects.TensorHandle.class,
                        handle -> made[0] = new Contents((Handle<?>) handle, owner, object));
        this.contents = made[0];
    }

    /** Takes a new reference to a tensor object, whose layout and device the caller has read. */
    static Tensor adopt(ObjectOwner owner, long object, TensorLayout layout, TensorDevice device) {
        long dlTensor = object + Abi.CELL;
        MemorySegment memory = DlTensors.memoryOf(dlTensor, layout, device);
        long offset = DlTensors.offsetIn(memory, dlTensor);
        // A model may also return what a callback has got from another library.
        boolean fromTvm = owner.kind() == ObjectOwner.Kind.MODEL
                && owner.engine().deleterOwners.find(object) == null;
        Tensor.Storage storage = fromTvm ? new ModelResult(owner, object) : new AdoptedTensor(owner, object);
        return Tensor.unsafeAdopt(memory, offset, layout, device, storage);
    }

    @Override
    public void acquire() {
        try {
            contents.handle.enter();
        } catch (BackendRetiredException e) {
            throw new IllegalStateException(e.getMessage(), e);
        } finally {
            Reference.reachabilityFence(lease);
        }
    }

    @Override
    public void release() {
        contents.handle.exit();
    }

    @Override
    public MemorySegment guard(MemorySegment memory) {
        return contents.guard(memory);
    }

    @Override
    public void close() {
        lease.close();
    }

    static void closeWhenIdle(Arena arena) {
        while (!tryClose(arena)) {
            LockSupport.parkNanos(RETRY.toNanos());
        }
    }

    private static boolean tryClose(Arena arena) {
        try {
            arena.close();
            return true;
        } catch (IllegalStateException inUseByACall) {
            return false;
        }
    }
}
