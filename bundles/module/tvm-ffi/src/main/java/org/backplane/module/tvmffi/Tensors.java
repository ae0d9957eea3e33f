package org.backplane.module.tvmffi;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.module.DataType;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.TensorLayout;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Tensors whose memory one side owns while the other side uses it. */
final class Tensors {
    private static final Duration RETRY = Duration.ofMillis(2);

    /** A tensor that native code has kept, with the hold on its memory if a kernel owns that. */
    private final class Lent implements Loans.Loan {
        private final Tensor tensor;
        private final long dlTensor;
        private final BooleanSupplier returned;
        private final Runnable settle;
        private final @Nullable Hold<?> memory;
        private long standIn;

        Lent(Tensor tensor, long dlTensor, BooleanSupplier returned, Runnable settle) {
            this.tensor = tensor;
            this.dlTensor = dlTensor;
            this.returned = returned;
            this.settle = settle;
            this.memory = holdIfAdopted(tensor);
        }

        @Override
        public boolean isReturned() {
            return returned.getAsBoolean();
        }

        @Override
        public void settle() {
            settle.run();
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
                    && !isReturned()) {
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
    private final Map<MemorySegment.Scope, Handle<?>> adopted = new ConcurrentHashMap<>();

    private final Set<MemorySegment.Scope> watched =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    Tensors(Engine engine) {
        this.engine = engine;
    }

    static void write(long slot, Tensor tensor, boolean asObject) {
        Memory.putAny(
                slot, asObject ? Abi.TENSOR : Abi.TENSOR_POINTER, tensor.unsafeAddress() + (asObject ? 0 : Abi.CELL));
    }

    /** Returns whether its arena can be closed. Any other lasts while the tensor is reachable. */
    static boolean isCloseable(Tensor tensor) {
        try {
            return Memory.getInt(tensor.unsafeAddress() + Abi.NEVER_CLOSED) == 0;
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    static long pack(DataType type) {
        return type.code() | type.bits() << 8 | (long) type.lanes() << 16;
    }

    static DataType unpackType(long packed) {
        return new DataType((int) packed & 0xff, (int) (packed >> 8) & 0xff, (int) (packed >> 16) & 0xffff);
    }

    static long pack(TensorDevice device) {
        return device.type() | (long) device.id() << 32;
    }

    static TensorDevice unpackDevice(long packed) {
        return new TensorDevice((int) packed, (int) (packed >> 32));
    }

    static TensorDevice deviceOf(long dlTensor) {
        return unpackDevice(Memory.getLong(dlTensor + Abi.TENSOR_DEVICE));
    }

    static DataType typeOf(long dlTensor) {
        return unpackType(Memory.getInt(dlTensor + Abi.TENSOR_TYPE));
    }

    static Shape shapeOf(long dlTensor) {
        return Shape.of(
                Memory.longs(Memory.getLong(dlTensor + Abi.TENSOR_SHAPE), Memory.getInt(dlTensor + Abi.TENSOR_RANK)));
    }

    private static TensorLayout layoutOf(long dlTensor) {
        Shape shape = shapeOf(dlTensor);
        long strides = Memory.getLong(dlTensor + Abi.TENSOR_STRIDES);
        return strides == 0
                ? TensorLayout.contiguous(typeOf(dlTensor), shape)
                : new TensorLayout(typeOf(dlTensor), shape, Shape.of(Memory.longs(strides, shape.rank())));
    }

    private static long firstElement(long dlTensor) {
        return Memory.getLong(dlTensor) + Memory.getLong(dlTensor + Abi.TENSOR_OFFSET);
    }

    /** Returns native memory as a tensor that ends with an arena. A device's memory cannot be read through it. */
    static Tensor view(long dlTensor, Arena arena, Runnable onClose) {
        TensorLayout layout = layoutOf(dlTensor);
        TensorDevice device = deviceOf(dlTensor);
        if (!device.isHost()) {
            MemorySegment pointer = Ffm.unsafeSegment(Memory.getLong(dlTensor), 0, arena);
            return Tensor.unsafeOf(pointer, Memory.getLong(dlTensor + Abi.TENSOR_OFFSET), layout, device, onClose);
        }
        MemorySegment bytes = Memory.at(firstElement(dlTensor) - layout.bytesBefore(), layout.byteSize());
        MemorySegment data = Ffm.unsafeSegment(bytes.address(), bytes.byteSize(), arena);
        return Tensor.unsafeOf(data, layout.bytesBefore(), layout, device, onClose);
    }

    /** Returns a tensor that is one of Java's, or a view of one's memory, so that it ends when that memory does. */
    Optional<Tensor> findInJava(long dlTensor, List<Tensor> arguments) {
        for (Tensor argument : arguments) {
            if (argument.unsafeAddress() + Abi.CELL == dlTensor) {
                return Optional.of(argument);
            }
        }
        List<Tensor> candidates = new ArrayList<>(arguments);
        engine.loans.visit(loan -> {
            if (loan instanceof Lent lent && lent.standIn == 0 && !lent.isReturned()) {
                candidates.add(lent.tensor);
            }
        });
        TensorLayout layout = layoutOf(dlTensor);
        TensorDevice device = deviceOf(dlTensor);
        for (Tensor other : candidates) {
            MemorySegment data = other.data();
            long offset = firstElement(dlTensor) - data.address();
            long start = offset - layout.bytesBefore();
            boolean inside = device.isHost()
                    ? start >= 0 && start + layout.byteSize() <= data.byteSize()
                    : Memory.getLong(dlTensor) == data.address();
            if (inside && device.equals(other.device()) && !adopted.containsKey(data.scope())) {
                boolean same = offset == other.byteOffset() && layout.equals(other.layout());
                return Optional.of(same ? other : Tensor.unsafeOf(data, offset, layout, device, () -> {}));
            }
        }
        return Optional.empty();
    }

    /** Takes a new reference to a kernel's tensor. */
    @SuppressWarnings("MustBeClosedChecker") // The lease closes the arena.
    Tensor adopt(Home home, long object) {
        Arena arena = Arena.ofShared();
        Leases.TensorHandle lease = home.root().own(Leases.TensorHandle.class, handle -> {
            ObjectReference reference = new ObjectReference(home, object);
            adopted.put(arena.scope(), (Handle<?>) handle);
            return () -> end(arena, reference);
        });
        try {
            return view(object + Abi.CELL, arena, lease::close);
        } catch (RuntimeException e) {
            lease.close();
            throw e;
        }
    }

    private void end(Arena arena, ObjectReference reference) {
        Runnable release = () -> {
            adopted.remove(arena.scope());
            reference.close();
        };
        if (tryClose(arena)) {
            release.run();
        } else {
            // The call that uses it may be below this very frame.
            DaemonThreads.start("tensor release", () -> {
                closeWhenIdle(arena);
                release.run();
            });
        }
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

    /** Returns whether a loan keeps a tensor's memory, whatever its owner does. */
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
    static void afterCall(Home home, Tensor tensor) {
        // A plain read will do: a reference that the call has left was counted before it returned.
        try {
            if (Memory.getLong(tensor.unsafeAddress()) != Abi.ONE_WEAK + 1) {
                home.engine().tensors.keep(tensor);
            }
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    private void keep(Tensor tensor) {
        long object = tensor.unsafeAddress();
        lend(object, tensor, object + Abi.CELL, () -> !Counts.isShared(object, 1), () -> {});
    }

    /** Keeps a tensor until native code has returned the {@code DLTensor} that describes it. */
    void lend(long key, Tensor tensor, long dlTensor, BooleanSupplier returned, Runnable settle) {
        engine.loans.lend(key, present -> present != null ? present : new Lent(tensor, dlTensor, returned, settle));
        MemorySegment.Scope scope = tensor.data().scope();
        try {
            if (watched.add(scope)) {
                whenClosed(scope, this::detachClosed);
            }
        } catch (IllegalStateException closedAlready) {
            detachClosed();
        } catch (WrongThreadException _) {
            // The call was refused for that. The thread that did lend the tensor watches its arena.
            watched.remove(scope);
        }
    }

    private void detachClosed() {
        engine.loans.visit(loan -> {
            if (loan instanceof Lent lent) {
                lent.detachIfClosed();
            }
        });
    }

    /** A scope takes an action only through an arena, and a segment does not tell its own. */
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
