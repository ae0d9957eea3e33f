package org.backplane.module.tvmffi.call;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.backplane.api.BackendRetiredException;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.DlTensors;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Log;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Tensors whose memory one side owns while the other side uses it. */
public final class Tensors {
    /** A tensor that native code has kept, with the hold on its memory if a kernel owns that. */
    private final class KeptTensor implements DeferredReleases.Release {
        private final Tensor tensor;
        private final long dlTensor;
        private final BooleanSupplier returned;
        private final Runnable run;
        private final @Nullable Hold<?> memory;
        private long standIn;

        KeptTensor(Tensor tensor, long dlTensor, BooleanSupplier returned, Runnable run) {
            this.tensor = tensor;
            this.dlTensor = dlTensor;
            this.returned = returned;
            this.run = run;
            this.memory = holdIfAdopted(tensor);
            keptTensors.incrementAndGet();
        }

        @Override
        public boolean isDue() {
            return returned.getAsBoolean();
        }

        @Override
        public void run() {
            keptTensors.decrementAndGet();
            run.run();
            engine.libc.free(standIn);
            if (memory != null) {
                memory.close();
            }
        }

        /** Points a kernel that has outlived the arena at zeros, since freed memory could crash the JVM. */
        void detachIfClosed() {
            if (standIn == 0
                    && tensor.device().isHost()
                    && !tensor.data().scope().isAlive()
                    && !isDue()) {
                standIn = engine.libc.calloc(1, tensor.layout().byteSize() + 1);
                Memory.putLong(dlTensor, standIn + tensor.layout().bytesBefore());
                Log.get()
                        .log(
                                Level.WARNING,
                                "the arena of {0} was closed while a kernel keeps it: it now reads zeros",
                                tensor);
            }
        }
    }

    private final Engine engine;
    /** The tensors that kernels have made, by the arena that Java sees their memory through. */
    final Map<MemorySegment.Scope, Handle<?>> adopted = new ConcurrentHashMap<>();

    private final AtomicInteger keptTensors = new AtomicInteger();

    private final Set<MemorySegment.Scope> watched =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** That of the latest result, which the next usually has too. It is immutable, so threads may race. */
    private @Nullable TensorLayout latestLayout;

    Tensors(Engine engine) {
        this.engine = engine;
    }

    public static void write(long slot, Tensor tensor, boolean asObject) {
        Memory.putAny(
                slot, asObject ? Abi.TENSOR : Abi.TENSOR_POINTER, tensor.unsafeAddress() + (asObject ? 0 : Abi.CELL));
    }

    public static long firstElement(Tensor tensor) {
        try {
            return DlTensors.firstElement(tensor.unsafeAddress() + Abi.CELL);
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    /** Returns whether its arena can be closed. Any other lasts while the tensor is reachable. */
    public static boolean isCloseable(Tensor tensor) {
        try {
            return Memory.getInt(tensor.unsafeAddress() + Abi.NEVER_CLOSED) == 0;
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    /** Returns a tensor object as one of Java's tensors, or else takes a new reference to it. */
    Tensor read(ObjectOwner owner, long object, List<Tensor> arguments, Consumer<Tensor> onAdopted) {
        long dlTensor = object + Abi.CELL;
        TensorLayout layout = latestLayout;
        if (layout == null || !DlTensors.has(dlTensor, layout)) {
            latestLayout = layout = DlTensors.layoutOf(dlTensor);
        }
        TensorDevice device = DlTensors.deviceOf(dlTensor);
        Tensor tensor = findInJava(dlTensor, layout, device, arguments);
        if (tensor == null) {
            tensor = AdoptedTensor.adopt(owner, object, layout, device);
            onAdopted.accept(tensor);
        }
        return tensor;
    }

    /** Returns a tensor that is one of Java's, or a view of one's memory, so that it ends when that memory does. */
    @Nullable
    Tensor findInJava(long dlTensor, TensorLayout layout, TensorDevice device, List<Tensor> arguments) {
        for (Tensor argument : arguments) {
            if (argument.unsafeAddress() + Abi.CELL == dlTensor) {
                return argument;
            }
        }
        for (Tensor other : keptTensors.get() == 0 ? arguments : withKept(arguments)) {
            if (other.unsafeStorage().isPresent() || !device.equals(other.device())) {
                continue;
            }
            MemorySegment data = other.data();
            long offset = DlTensors.offsetIn(data, dlTensor);
            if (device.isHost() && (offset < 0 || offset > data.byteSize())) {
                continue; // The usual case, which needs no look at the strides.
            }
            long start = offset - layout.bytesBefore();
            // The segment of a device's memory has no length, so the other tensor's own bytes are all that is known.
            long lowest =
                    device.isHost() ? 0 : other.byteOffset() - other.layout().bytesBefore();
            long size = device.isHost() ? data.byteSize() : other.layout().byteSize();
            boolean inside = (start >= lowest && start + layout.byteSize() <= lowest + size)
                    || (!device.isHost() && Memory.getLong(dlTensor) == data.address());
            if (inside && !adopted.containsKey(data.scope())) {
                boolean same = offset == other.byteOffset() && layout.equals(other.layout());
                return same ? other : Tensor.unsafeOf(data, offset, layout, device, () -> {});
            }
        }
        return null;
    }

    private List<Tensor> withKept(List<Tensor> arguments) {
        List<Tensor> all = new ArrayList<>(arguments);
        engine.deferredReleases.visit(deferred -> {
            if (deferred instanceof KeptTensor lent && lent.standIn == 0 && !lent.isDue()) {
                all.add(lent.tensor);
            }
        });
        return all;
    }

    /** Returns whether a tensor's memory can be kept for a kernel, whatever the tensor's owner does. */
    boolean canKeep(Tensor tensor) {
        return !isCloseable(tensor) || adopted.containsKey(tensor.data().scope());
    }

    private @Nullable Hold<?> holdIfAdopted(Tensor tensor) {
        Handle<?> handle = adopted.get(tensor.data().scope());
        try {
            return handle == null ? null : handle.hold();
        } catch (IllegalStateException | BackendRetiredException closedMeanwhile) {
            return null;
        }
    }

    /** Keeps a tensor for the kernel that it was passed to, if that has kept a reference. */
    public static void afterCall(ObjectOwner owner, Tensor tensor) {
        // A plain read will do: a reference that the call has left was counted before it returned.
        try {
            if (Memory.getLong(tensor.unsafeAddress()) != Abi.ONE_WEAK + 1) {
                owner.engine().tensors.keep(tensor);
            }
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    private void keep(Tensor tensor) {
        long object = tensor.unsafeAddress();
        lend(object, tensor, object + Abi.CELL, () -> !ReferenceCounts.isShared(object, 1), () -> {});
    }

    /** Keeps a tensor until native code has returned the {@code DLTensor} that describes it. */
    void lend(long key, Tensor tensor, long dlTensor, BooleanSupplier returned, Runnable run) {
        engine.deferredReleases.defer(
                key, present -> present != null ? present : new KeptTensor(tensor, dlTensor, returned, run));
        MemorySegment.Scope scope = tensor.data().scope();
        try {
            if (watched.add(scope)) {
                whenClosed(scope, this::detachClosed);
            }
        } catch (IllegalStateException closedAlready) {
            detachClosed();
        } catch (WrongThreadException _) {
            // FFM has refused this thread's call. The arena's own thread watches it when it passes the tensor.
            watched.remove(scope);
        }
    }

    private void detachClosed() {
        engine.deferredReleases.visit(deferred -> {
            if (deferred instanceof KeptTensor lent) {
                lent.detachIfClosed();
            }
        });
    }

    /** FFM adds a close action only through an arena, and a segment gives only its scope, so this wraps the scope. */
    @SuppressWarnings("restricted")
    private static void whenClosed(MemorySegment.Scope scope, Runnable action) {
        Arena sameScope = new Arena() {
            @Override
            public MemorySegment allocate(long byteSize, long byteAlignment) {
                throw new UnsupportedOperationException();
            }

            @Override
            public MemorySegment.Scope scope() {
                return scope;
            }

            @Override
            public void close() {
                throw new UnsupportedOperationException();
            }
        };
        MemorySegment _ = MemorySegment.NULL.reinterpret(sameScope, _ -> action.run());
    }
}
