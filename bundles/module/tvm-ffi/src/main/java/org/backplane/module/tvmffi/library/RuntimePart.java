package org.backplane.module.tvmffi.library;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.Decoder;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.Encoder;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.ObjectOwner;
import org.jspecify.annotations.Nullable;

/**
 * A module that the runtime has loaded. It holds its references without live objects, since those would keep alive the
 * very generation whose end releases them.
 */
public final class RuntimePart implements LoadedPart {
    private final ObjectOwner owner;
    private final FfiRuntime runtime;
    private final long module;
    private final String kind;
    private final int propertyMask;
    private final boolean queryImports;
    private final Map<String, CallTarget> found = new HashMap<>();

    private RuntimePart(ObjectOwner owner, FfiRuntime runtime, long module, String kind, boolean queryImports) {
        this.owner = owner;
        this.runtime = runtime;
        this.module = module;
        this.kind = kind;
        this.queryImports = queryImports;
        this.propertyMask = queryImports
                ? 0
                : ((Long) requireNonNull(ask("ffi.ModuleGetPropertyMask", null, this::read))).intValue();
    }

    /** Calls a function that returns a module, such as a loader with the bytes of one. */
    public static RuntimePart load(
            ObjectOwner owner, FfiRuntime runtime, CallTarget loader, String kind, Object... arguments) {
        long frame = CallFrames.take(arguments.length);
        long result = CallFrames.result(frame);
        try (Encoder encoder = new Encoder(owner.engine())) {
            for (int i = 0; i < arguments.length; i++) {
                encoder.write(CallFrames.argument(frame, i), arguments[i], true);
            }
            DynamicCalls.callRaw(loader, frame, arguments.length);
            if (Memory.getInt(result) != Abi.MODULE) {
                ReferenceCounts.clear(result);
                throw new BackplaneException(loader.info().name() + " did not return a module");
            }
            return new RuntimePart(owner, runtime, Memory.getLong(result + Abi.PAYLOAD), kind, false);
        } finally {
            CallFrames.give(frame);
        }
    }

    /** Returns a part for this module, or for one below it, which the runtime reaches only by searching all imports. */
    public RuntimePart share(String partKind, boolean below) {
        ReferenceCounts.retain(module);
        return new RuntimePart(owner, runtime, module, partKind, below);
    }

    /** Returns the module that one of this module's functions makes. */
    public RuntimePart newModule(String function) {
        return load(owner, runtime, required(function), kind);
    }

    /** Calls one of its functions that returns text or a number. */
    public Object call(String function, Object... arguments) {
        return requireNonNull(DynamicCalls.call(required(function), arguments));
    }

    public CallTarget required(String function) {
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
    public synchronized Optional<CallTarget> find(String name) {
        if (!found.containsKey(name)) {
            Object function = ask("ffi.ModuleGetFunction", name, slot -> Memory.getLong(slot + Abi.PAYLOAD));
            if (function instanceof Long object && object != 0) {
                FunctionInfo info = Metadata.read(
                        name, text("ffi.ModuleGetFunctionMetadata", name), text("ffi.ModuleGetFunctionDoc", name));
                found.put(name, CallTarget.ofObject(owner, object, info));
            }
        }
        return Optional.ofNullable(found.get(name));
    }

    private Optional<String> text(String getter, String name) {
        return Optional.ofNullable((String) ask(getter, name, this::read));
    }

    private @Nullable Object read(long slot) {
        return Decoder.take(owner, List.of(), slot);
    }

    /** Calls a function of the runtime on this module, and on a function's name if there is one. */
    private @Nullable Object ask(String builtIn, @Nullable String name, LongFunction<@Nullable Object> result) {
        long frame = CallFrames.take(3);
        try (Encoder encoder = new Encoder(owner.engine())) {
            Memory.putAny(CallFrames.argument(frame, 0), Abi.MODULE, module);
            encoder.write(CallFrames.argument(frame, 1), name, true);
            encoder.write(CallFrames.argument(frame, 2), queryImports, true);
            DynamicCalls.callRaw(runtime.builtIn(builtIn), frame, name == null ? 1 : 3);
            return result.apply(CallFrames.result(frame));
        } finally {
            CallFrames.give(frame);
        }
    }

    @Override
    public synchronized void close() {
        found.values().forEach(target -> ReferenceCounts.release(target.self()));
        ReferenceCounts.release(module);
    }
}
