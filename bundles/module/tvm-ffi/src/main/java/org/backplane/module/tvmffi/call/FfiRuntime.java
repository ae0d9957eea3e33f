package org.backplane.module.tvmffi.call;

import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.abi.RuntimeApi;
import org.backplane.spi.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** The loaded runtime, which is never unloaded. */
public final class FfiRuntime {
    private final Engine engine;
    private final NativeLibrary library;
    private final RuntimeApi api;
    private final Globals globals;
    private final TypeTable types;
    private final Map<String, CallTarget> builtIns = new ConcurrentHashMap<>();

    FfiRuntime(Engine engine, NativeLibrary library, RuntimeApi api) {
        this.engine = engine;
        this.library = library;
        this.api = api;
        this.globals = new Globals(engine, this);
        this.types = new TypeTable(engine, this);
        // Linked now, since a virtual thread that waited for that after a failed call would lose the error.
        try (Arena arena = Arena.ofConfined()) {
            long error = arena.allocate(Long.BYTES, Long.BYTES).address();
            api.takeError(error);
            if (Memory.getLong(error) != 0) {
                ReferenceCounts.release(Memory.getLong(error));
            }
        }
    }

    public RuntimeApi api() {
        return api;
    }

    public NativeLibrary library() {
        return library;
    }

    public Globals globals() {
        return globals;
    }

    public TypeTable types() {
        return types;
    }

    /** Returns one of the runtime's own global functions, such as {@code ffi.Array}. */
    public CallTarget builtIn(String name) {
        CallTarget known = builtIns.get(name);
        if (known == null) {
            long function = globals.retain(name);
            if (function == 0) {
                throw new BackplaneException("the TVM-FFI runtime lacks " + name + ": install a newer one");
            }
            known = CallTarget.ofObject(engine.runtimeOwner, function, Metadata.none(name));
            builtIns.put(name, known);
        }
        return known;
    }

    /** Calls one of the runtime's global functions. What it returns belongs to the given owner. */
    @Nullable
    public Object call(ObjectOwner owner, String name, @Nullable Object... arguments) {
        return DynamicCalls.call(builtIn(name).in(owner), arguments);
    }

    /** Runs an action with a stream as the current one. That belongs to the OS thread, which must not change meanwhile. */
    public <T extends @Nullable Object> T withStream(TensorDevice device, long stream, Supplier<T> action) {
        long before = api.getStream(device.type(), device.id());
        engine.errors.check(api.setStream(device.type(), device.id(), stream, 0), "TVMFFIEnvSetStream");
        try {
            return action.get();
        } finally {
            api.setStream(device.type(), device.id(), before, 0);
        }
    }
}
