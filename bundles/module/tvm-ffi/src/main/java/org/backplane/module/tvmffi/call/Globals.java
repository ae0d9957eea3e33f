package org.backplane.module.tvmffi.call;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelFunction;
import org.backplane.module.PackedFunction;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;

/** The runtime's table of global functions. The table has no lock, so Java's uses of it lock this object. */
public final class Globals {
    private final Engine engine;
    private final FfiRuntime runtime;
    private final Map<String, Long> fromJava = new HashMap<>();

    Globals(Engine engine, FfiRuntime runtime) {
        this.engine = engine;
        this.runtime = runtime;
    }

    /** Returns a new reference to a function object, or 0. */
    public synchronized long retain(String name) {
        long[] function = new long[1];
        try (Arena arena = Arena.ofConfined()) {
            engine.errors.check(
                    runtime.api().getGlobal(Memory.newSpan(arena, name), function), "TVMFFIFunctionGetGlobal");
        }
        return function[0];
    }

    public synchronized Optional<KernelFunction> find(String name) {
        long function = retain(name);
        if (function == 0) {
            return Optional.empty();
        }
        try {
            Optional<String> metadata =
                    Optional.ofNullable((String) runtime.call(engine.runtimeOwner, "ffi.GetGlobalFuncMetadata", name));
            FunctionInfo info = Metadata.read(name, metadata, Optional.empty());
            return Optional.of(NativeFunction.ofObject(engine.runtimeOwner, function, info));
        } finally {
            ReferenceCounts.release(function);
        }
    }

    public synchronized List<String> names() {
        try (KernelFunction list = (KernelFunction)
                requireNonNull(runtime.call(engine.runtimeOwner, "ffi.FunctionListGlobalNamesFunctor"))) {
            return LongStream.range(0, (Long) requireNonNull(list.call(-1)))
                    .mapToObj(index -> (String) requireNonNull(list.call(index)))
                    .sorted()
                    .toList();
        }
    }

    public synchronized void register(String name, PackedFunction function) {
        long present = retain(name);
        if (present != 0) {
            ReferenceCounts.release(present);
            if (!Long.valueOf(present).equals(fromJava.get(name))) {
                throw new IllegalArgumentException(
                        "native code has registered the global function " + name + ": choose another name");
            }
        }
        long object = engine.javaObjects.function(function);
        Long replaced = fromJava.put(name, object);
        set(name, object);
        if (replaced != null) {
            engine.javaObjects.release(replaced);
        }
    }

    private void set(String name, long object) {
        try (Arena arena = Arena.ofConfined()) {
            engine.errors.check(
                    runtime.api().setGlobal(Memory.newSpan(arena, name), object, 1), "TVMFFIFunctionSetGlobal");
        }
    }

    public synchronized boolean remove(String name) {
        Long object = fromJava.remove(name);
        if (object != null) {
            unset(name);
            engine.javaObjects.release(object);
        }
        return object != null;
    }

    private void unset(String name) {
        runtime.call(engine.runtimeOwner, "ffi.FunctionRemoveGlobal", name);
    }

    synchronized void removeAll() {
        List.copyOf(fromJava.keySet()).forEach(this::remove);
    }

    /**
     * Opens a library that registers functions. It would abort the process on a name that is taken, and its probe knew
     * nothing of Java's names. So those are out of the table meanwhile, and then take the place of the library's.
     */
    public synchronized <T> T whileRegistering(Supplier<T> open) {
        fromJava.keySet().forEach(this::unset);
        try {
            return open.get();
        } finally {
            fromJava.forEach(this::set);
        }
    }
}
