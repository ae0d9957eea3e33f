package org.backplane.transfer.spi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.util.Objects.requireNonNullElse;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.MemorySegment.Scope;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.runtime.Ffm;
import org.backplane.spi.DaemonThreads;

/**
 * Keeps a caller's arena from being closed.
 *
 * <p>The JDK has one way to do that: an arena cannot close during a native call that was given one of its segments. So
 * a thread makes such a call, to an upcall that waits. All the registrations of one arena share that thread.
 */
final class ArenaPin {
    private static final FunctionDescriptor TAKES_POINTER = FunctionDescriptor.ofVoid(ADDRESS);
    private static final MethodHandle CALL = Ffm.downcall(TAKES_POINTER, false);
    private static final Lock LOCK = new ReentrantLock();
    private static final Map<Scope, ArenaPin> PINS = new HashMap<>();

    private final Scope scope;
    private final CompletableFuture<Boolean> entered = new CompletableFuture<>();
    private final CompletableFuture<Boolean> released = new CompletableFuture<>();
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private int users;

    private ArenaPin(Scope scope) {
        this.scope = scope;
    }

    static ArenaPin on(MemorySegment segment) {
        LOCK.lock();
        try {
            ArenaPin pin = PINS.get(segment.scope());
            if (pin == null) {
                pin = new ArenaPin(segment.scope());
                pin.enter(segment);
                PINS.put(pin.scope, pin);
            }
            pin.users++;
            return pin;
        } finally {
            LOCK.unlock();
        }
    }

    /** Once the last user has returned from this, the arena can be closed. */
    void release() {
        LOCK.lock();
        try {
            if (--users == 0) {
                PINS.remove(scope);
                released.complete(true);
                left.join();
            }
        } finally {
            LOCK.unlock();
        }
    }

    private void enter(MemorySegment segment) {
        DaemonThreads.start("arena pin", () -> call(segment));
        try {
            entered.join();
        } catch (CompletionException e) {
            throw switch (requireNonNullElse(e.getCause(), e)) {
                case WrongThreadException _ ->
                    new IllegalArgumentException(
                            "the segment is confined to one thread, and transfers use others: use Arena.ofShared()");
                case IllegalStateException _ ->
                    new IllegalStateException("the segment's arena is closed: register memory of an open one");
                case Throwable other -> Ffm.unchecked(other);
            };
        }
    }

    @SuppressWarnings("restricted")
    private void call(MemorySegment segment) {
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle stay = MethodHandles.lookup().bind(this, "stay", MethodType.methodType(void.class));
            MethodHandle target = MethodHandles.dropArguments(stay, 0, MemorySegment.class);
            CALL.invokeExact(Linker.nativeLinker().upcallStub(target, TAKES_POINTER, arena), segment);
        } catch (Throwable e) {
            entered.completeExceptionally(e);
        } finally {
            left.complete(true);
        }
    }

    @SuppressWarnings("UnusedMethod") // It is the upcall.
    private void stay() {
        entered.complete(true);
        released.join();
    }
}
