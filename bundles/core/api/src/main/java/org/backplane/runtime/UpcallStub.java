package org.backplane.runtime;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.backplane.binding.Upcall;
import org.jspecify.annotations.Nullable;

/**
 * A function pointer to a Java callback, which lets no exception into native code and can outlive the callback.
 *
 * <p>The native stub reaches the callback only through an {@link AtomicReference}. Once closed it refers to JDK
 * classes alone, so a stub that a resident library may still call keeps no bundle alive.
 *
 * @param <T> the callback's interface
 */
public final class UpcallStub<T> implements Upcall<T> {
    private static final MethodHandle GET;
    private static final MethodHandle FAILED;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            GET = lookup.findVirtual(AtomicReference.class, "get", MethodType.methodType(Object.class));
            FAILED = lookup.findVirtual(UpcallStub.class, "failed", MethodType.methodType(void.class, Throwable.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot link UpcallStub", e);
        }
    }

    private final String name;
    private final MethodHandle silent;
    private final AtomicReference<MethodHandle> current;
    private final MemorySegment pointer;
    private final @Nullable Lasting lasting;
    private volatile @Nullable Throwable failure;

    private record Lasting(Arena arena, Set<UpcallStub<?>> registry) {}

    @SuppressWarnings("restricted")
    private UpcallStub(CallbackType type, T callback, Arena arena, @Nullable Lasting lasting) {
        this.name = type.name();
        this.silent = type.silent();
        this.lasting = lasting;
        MethodHandle onError = MethodHandles.foldArguments(
                MethodHandles.dropArguments(silent, 0, Throwable.class), FAILED.bindTo(this));
        MethodHandle bound = type.adapter().bindTo(requireNonNull(callback, name));
        this.current = new AtomicReference<>(MethodHandles.catchException(bound, Throwable.class, onError));
        MethodHandle dispatch = MethodHandles.foldArguments(
                MethodHandles.exactInvoker(silent.type()),
                GET.bindTo(current).asType(MethodType.methodType(MethodHandle.class)));
        this.pointer = Linker.nativeLinker().upcallStub(dispatch, type.descriptor(), arena);
    }

    /** Returns a stub that ends with the arena of one call. */
    public static <T> UpcallStub<T> forCall(CallbackType type, T callback, Arena arena) {
        return new UpcallStub<>(type, callback, arena, null);
    }

    @SuppressWarnings("MustBeClosedChecker") // Closed by unsafeFree.
    static <T> UpcallStub<T> lasting(CallbackType type, T callback, Set<UpcallStub<?>> registry) {
        Arena arena = Arena.ofShared();
        UpcallStub<T> stub = new UpcallStub<>(type, callback, arena, new Lasting(arena, registry));
        registry.add(stub);
        return stub;
    }

    @Override
    public MemorySegment pointer() {
        return pointer;
    }

    /** Throws what the callback threw during the call that this stub was made for. */
    public void rethrow() {
        Throwable thrown = failure;
        if (thrown != null) {
            throw Ffm.unchecked(thrown);
        }
    }

    @Override
    public void close() {
        current.set(silent);
    }

    @Override
    public void unsafeFree() {
        close();
        if (lasting != null && lasting.registry().remove(this)) {
            lasting.arena().close();
        }
    }

    @SuppressWarnings("UnusedMethod") // Called through FAILED.
    private void failed(Throwable thrown) {
        if (lasting == null) {
            failure = thrown;
            close();
            return;
        }
        try {
            Log.get().log(Level.WARNING, "the callback " + name + " threw, and returned its failure value", thrown);
        } catch (Throwable _) {
            // Out of stack or memory. Anything thrown from here would end the JVM.
        }
    }
}
