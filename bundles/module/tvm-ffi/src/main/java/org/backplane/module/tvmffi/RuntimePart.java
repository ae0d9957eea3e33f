package org.backplane.module.tvmffi;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.jspecify.annotations.Nullable;

/**
 * A module that the runtime has loaded. It holds its references without live objects, since those would keep alive the
 * very generation whose end releases them.
 */
final class RuntimePart implements Part {
    private final Home home;
    private final FfiRuntime runtime;
    private final long module;
    private final String kind;
    private final int propertyMask;
    private final boolean queryImports;
    private final Map<String, Target> found = new HashMap<>();

    private RuntimePart(Home home, FfiRuntime runtime, long module, String kind, boolean queryImports) {
        this.home = home;
        this.runtime = runtime;
        this.module = module;
        this.kind = kind;
        this.queryImports = queryImports;
        this.propertyMask = queryImports
                ? 0
                : ((Long) requireNonNull(ask("ffi.ModuleGetPropertyMask", null, this::read))).intValue();
    }

    /** Calls a function that returns a module, such as a loader with the bytes of one. */
    static RuntimePart load(Home home, FfiRuntime runtime, Target loader, String kind, Object... arguments) {
        long frame = Frames.take(arguments.length);
        long result = Frames.result(frame);
        try (Encoder encoder = new Encoder(home.engine())) {
            for (int i = 0; i < arguments.length; i++) {
                encoder.write(Frames.argument(frame, i), arguments[i], true);
            }
            DynamicCalls.callRaw(loader, frame, arguments.length);
            if (Memory.getInt(result) != Abi.MODULE) {
                Counts.clear(result);
                throw new BackplaneException(loader.info().name() + " did not return a module");
            }
            return new RuntimePart(home, runtime, Memory.getLong(result + Abi.PAYLOAD), kind, false);
        } finally {
            Frames.give(frame);
        }
    }

    /** Returns a part for this module, or for one below it, which the runtime reaches only by searching all imports. */
    RuntimePart share(String partKind, boolean below) {
        Counts.retain(module);
        return new RuntimePart(home, runtime, module, partKind, below);
    }

    /** Returns the module that one of this module's functions makes. */
    RuntimePart newModule(String function) {
        return load(home, runtime, required(function), kind);
    }

    /** Calls one of its functions that returns text or a number. */
    Object call(String function, Object... arguments) {
        return requireNonNull(DynamicCalls.call(required(function), arguments));
    }

    Target required(String function) {
        return find(function)
                .orElseThrow(() -> new BackplaneException("its module of the kind " + kind + " lacks " + function));
    }

    @Override
    public String kind() {
        return kind;
    }

    @Override
    public int propertyMask() {
        return propertyMask;
    }

    @Override
    public List<String> functions() {
        return List.of();
    }

    @Override
    public synchronized Optional<Target> find(String name) {
        if (!found.containsKey(name)) {
            Object function = ask("ffi.ModuleGetFunction", name, slot -> Memory.getLong(slot + Abi.PAYLOAD));
            if (function instanceof Long object && object != 0) {
                FunctionInfo info = Metadata.read(
                        name, text("ffi.ModuleGetFunctionMetadata", name), text("ffi.ModuleGetFunctionDoc", name));
                found.put(name, Target.ofObject(home, object, info));
            }
        }
        return Optional.ofNullable(found.get(name));
    }

    private Optional<String> text(String getter, String name) {
        return Optional.ofNullable((String) ask(getter, name, this::read));
    }

    private @Nullable Object read(long slot) {
        return Decoder.take(home, List.of(), slot);
    }

    /** Calls a function of the runtime on this module, and on a function's name if there is one. */
    private @Nullable Object ask(String builtIn, @Nullable String name, LongFunction<@Nullable Object> result) {
        long frame = Frames.take(3);
        try (Encoder encoder = new Encoder(home.engine())) {
            Memory.putAny(Frames.argument(frame, 0), Abi.MODULE, module);
            encoder.write(Frames.argument(frame, 1), name, true);
            encoder.write(Frames.argument(frame, 2), queryImports, true);
            DynamicCalls.callRaw(runtime.builtIn(builtIn), frame, name == null ? 1 : 3);
            return result.apply(Frames.result(frame));
        } finally {
            Frames.give(frame);
        }
    }

    @Override
    public synchronized void close() {
        found.values().forEach(target -> Counts.release(target.self()));
        Counts.release(module);
    }
}
