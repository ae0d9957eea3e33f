package org.backplane.module.tvmffi;

import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.backplane.api.BackplaneException;
import org.backplane.module.TensorDevice;
import org.backplane.spi.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** The loaded runtime, which is never unloaded. */
final class FfiRuntime {
    private final Engine engine;
    private final NativeLibrary library;
    private final RuntimeApi api;
    private final Globals globals;
    private final TypeTable types;
    private final Map<String, Target> builtIns = new ConcurrentHashMap<>();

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
                Counts.release(Memory.getLong(error));
            }
        }
    }

    RuntimeApi api() {
        return api;
    }

    NativeLibrary library() {
        return library;
    }

    Globals globals() {
        return globals;
    }

    TypeTable types() {
        return types;
    }

    /** Returns one of the runtime's own global functions, such as {@code ffi.Array}. */
    Target builtIn(String name) {
        Target known = builtIns.get(name);
        if (known == null) {
            long function = globals.retain(name);
            if (function == 0) {
                throw new BackplaneException("the TVM-FFI runtime lacks " + name + ": install a newer one");
            }
            known = Target.ofObject(engine.home, function, Metadata.none(name));
            builtIns.put(name, known);
        }
        return known;
    }

    /** Calls one of those. What it returns belongs to the given home. */
    @Nullable
    Object call(Home home, String name, @Nullable Object... arguments) {
        return DynamicCalls.call(builtIn(name).in(home), arguments);
    }

    /** Runs an action with a stream as the current one. That belongs to the OS thread, which must not change meanwhile. */
    <T extends @Nullable Object> T withStream(TensorDevice device, long stream, Supplier<T> action) {
        long before = api.getStream(device.type(), device.id());
        engine.errors.check(api.setStream(device.type(), device.id(), stream, 0), "TVMFFIEnvSetStream");
        try {
            return action.get();
        } finally {
            api.setStream(device.type(), device.id(), before, 0);
        }
    }
}
