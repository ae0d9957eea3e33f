package org.backplane.module.tvmffi.call;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.backplane.module.KernelException;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;
import org.jspecify.annotations.Nullable;

/**
 * Java's functions and objects as TVM-FFI objects. Java keeps one reference to each until native code has none, so
 * they need no deleter.
 */
public final class JavaObjects {
    /** A header, and a cell of two pointers. */
    private static final int SIZE = Abi.CELL + 2 * Long.BYTES;
    /** A stack overflow inside an upcall can end the process, so recursion through kernels stops well before. */
    private static final int DEEPEST = 50;

    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private final Engine engine;
    private final long safeCall;
    private final Map<Long, Object> values = new ConcurrentHashMap<>();

    JavaObjects(Engine engine) {
        this.engine = engine;
        this.safeCall = engine.libc
                .safeCall((self, arguments, count, result) ->
                        engine.errors.guard(() -> run(self, arguments, count, result)))
                .pointer()
                .address();
    }

    public long function(PackedFunction function) {
        long object = make(Abi.FUNCTION, function);
        Memory.putLong(object + Abi.CELL, safeCall);
        return object;
    }

    long opaque(Opaque opaque) {
        return make(Abi.HOST_OBJECT, opaque);
    }

    private long make(int type, Object value) {
        long object = engine.libc.calloc(1, SIZE);
        if (object == 0) {
            throw new OutOfMemoryError("no native memory is left for a TVM-FFI object");
        }
        ReferenceCounts.initialise(object, type, 0);
        values.put(object, value);
        return object;
    }

    /** Returns what an object stands for, if it was made here. */
    @Nullable
    Object valueOf(long object) {
        return values.get(object);
    }

    boolean isEmpty() {
        return values.isEmpty();
    }

    /** Gives up Java's reference. */
    public void release(long object) {
        DeferredReleases.Release deferred = new DeferredReleases.Release() {
            @Override
            public boolean isDue() {
                return !ReferenceCounts.isShared(object, 1);
            }

            @Override
            public void run() {
                values.remove(object);
                engine.libc.free(object);
            }
        };
        if (deferred.isDue()) {
            deferred.run();
        } else {
            engine.deferredReleases.defer(object, _ -> deferred);
        }
    }

    /** Runs an action under a native frame, where a virtual thread cannot move to another OS thread. */
    public <T> T onOneThread(Supplier<T> action) {
        CompletableFuture<T> outcome = new CompletableFuture<>();
        long object = function(_ -> {
            try {
                outcome.complete(action.get());
            } catch (Throwable e) {
                outcome.completeExceptionally(e);
            }
            return null;
        });
        try {
            DynamicCalls.call(CallTarget.ofObject(engine.runtimeOwner, object, Metadata.none("the action")));
        } finally {
            release(object);
        }
        if (outcome.state() == Future.State.FAILED) {
            throw Ffm.unchecked(outcome.exceptionNow());
        }
        return outcome.join();
    }

    private int run(long self, long arguments, int count, long result) {
        PackedFunction function = (PackedFunction) requireNonNull(values.get(self), "this callback has been released");
        int[] depth = DEPTH.get();
        if (depth[0] >= DEEPEST) {
            throw new KernelException("RecursionError", "callbacks are nested more than " + DEEPEST + " deep");
        }
        ObjectOwner owner =
                new ObjectOwner(engine, Handle.root("a callback", new Gate(), () -> {}), ObjectOwner.Kind.CALLBACK);
        @Nullable Object[] given = new Object[count];
        depth[0]++;
        try (Decoder decoder = new Decoder(owner, List.of());
                Encoder encoder = new Encoder(engine)) {
            for (int i = 0; i < count; i++) {
                given[i] = decoder.read(arguments + (long) Abi.ANY_SIZE * i);
            }
            Object value = function.call(given.clone());
            for (int i = 0; i < count; i++) {
                if (handBack(value, given[i], arguments + (long) Abi.ANY_SIZE * i, result)) {
                    return 0;
                }
            }
            encoder.writeOwned(result, value);
            return 0;
        } finally {
            depth[0]--;
            owner.root().close();
            // An argument that is collected before that close would be reported as forgotten.
            Reference.reachabilityFence(given);
        }
    }

    /** Returns a borrowed argument as it came, since its Java form ends with the callback. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean handBack(@Nullable Object value, @Nullable Object argument, long slot, long result) {
        int type = Memory.getInt(slot);
        if (value != argument || !(value instanceof AutoCloseable) || type == Abi.MOVED_OBJECT) {
            return false;
        }
        long payload = Memory.getLong(slot + Abi.PAYLOAD);
        if (type >= Abi.FIRST_OBJECT) {
            ReferenceCounts.retain(payload);
        }
        Memory.putAny(result, type, payload);
        return true;
    }
}
