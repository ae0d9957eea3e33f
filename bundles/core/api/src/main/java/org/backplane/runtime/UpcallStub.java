package org.backplane.runtime;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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

    /** What has been handed on, by the name of its callback's interface. It refers to JDK classes alone. */
    private static final Map<String, Entrance> SPARE = new ConcurrentHashMap<>();

    private final String name;
    private final MethodHandle silent;
    private final Entrance entrance;
    private final @Nullable Lasting lasting;
    private volatile @Nullable Throwable failure;

    /** The native stub, and what it calls. */
    private record Entrance(
            MemorySegment pointer, AtomicReference<MethodHandle> target, FunctionDescriptor descriptor, Arena arena) {
        @SuppressWarnings("restricted")
        static Entrance of(CallbackType type, Arena arena) {
            AtomicReference<MethodHandle> target = new AtomicReference<>(type.silent());
            MethodHandle dispatch = MethodHandles.foldArguments(
                    MethodHandles.exactInvoker(type.silent().type()),
                    GET.bindTo(target).asType(MethodType.methodType(MethodHandle.class)));
            return new Entrance(
                    Linker.nativeLinker().upcallStub(dispatch, type.descriptor(), arena),
                    target,
                    type.descriptor(),
                    arena);
        }
    }

    private record Lasting(String callback, Set<UpcallStub<?>> registry) {}

    private UpcallStub(CallbackType type, T callback, Entrance entrance, @Nullable Lasting lasting) {
        this.name = type.name();
        this.silent = type.silent();
        this.entrance = entrance;
        this.lasting = lasting;
        MethodHandle onError = MethodHandles.foldArguments(
                MethodHandles.dropArguments(silent, 0, Throwable.class), FAILED.bindTo(this));
        entrance.target().set(MethodHandles.catchException(type.adapter().bindTo(callback), Throwable.class, onError));
    }

    /** Returns a stub that ends with the arena of one call. */
    public static <T> UpcallStub<T> forCall(CallbackType type, T callback, Arena arena) {
        return new UpcallStub<>(type, requireNonNull(callback, type.name()), Entrance.of(type, arena), null);
    }

    @SuppressWarnings("MustBeClosedChecker") // Closed by unsafeFree.
    static <T> UpcallStub<T> lasting(CallbackType type, T callback, Set<UpcallStub<?>> registry) {
        requireNonNull(callback, type.name());
        String key = type.adapter().type().parameterType(0).getName();
        Entrance entrance = SPARE.remove(key);
        if (entrance == null || !entrance.descriptor().equals(type.descriptor())) {
            entrance = Entrance.of(type, Arena.ofShared());
        }
        UpcallStub<T> stub = new UpcallStub<>(type, callback, entrance, new Lasting(key, registry));
        registry.add(stub);
        return stub;
    }

    @Override
    public MemorySegment pointer() {
        return entrance.pointer();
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
        entrance.target().set(silent);
    }

    @Override
    public void unsafeFree() {
        close();
        if (lasting != null && lasting.registry().remove(this)) {
            entrance.arena().close();
        }
    }

    /**
     * Closes this, and leaves its pointer to the next callback of the same interface, also in an updated bundle. It is for
     * a pointer that can never be freed, and that a successor may answer. Do not use this object afterwards.
     */
    public void handOn() {
        if (lasting != null && lasting.registry().remove(this)) {
            close();
            SPARE.put(lasting.callback(), entrance);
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
