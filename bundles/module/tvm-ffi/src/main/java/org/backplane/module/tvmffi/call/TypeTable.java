package org.backplane.module.tvmffi.call;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.module.KernelException;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Memory;

/**
 * The runtime's table of classes. A library that registers one changes the table under no lock of its own, and opens
 * under that of the {@link Globals}. So this reads under that lock too, and each class only once.
 */
public final class TypeTable {
    private final Engine engine;
    private final FfiRuntime runtime;
    private final Map<Integer, ReflectedClass> classes = new ConcurrentHashMap<>();

    TypeTable(Engine engine, FfiRuntime runtime) {
        this.engine = engine;
        this.runtime = runtime;
    }

    String nameOf(int typeIndex) {
        synchronized (runtime.globals()) {
            return Memory.spanText(runtime.api().typeInfo(typeIndex) + Abi.TYPE_KEY);
        }
    }

    /** Returns the names of all classes. */
    public List<String> names() {
        synchronized (runtime.globals()) {
            List<?> keys = (List<?>) requireNonNull(runtime.call(engine.runtimeOwner, "ffi.GetRegisteredTypeKeys"));
            return keys.stream().map(String::valueOf).sorted().toList();
        }
    }

    public Optional<ReflectedClass> find(String name) {
        int[] index = new int[1];
        synchronized (runtime.globals()) {
            try (Arena arena = Arena.ofConfined()) {
                engine.errors.check(
                        runtime.api().typeIndex(Memory.newSpan(arena, name), index), "TVMFFITypeKeyToIndex");
            } catch (KernelException unknown) {
                return Optional.empty();
            }
        }
        // The plain values have names in the table too.
        return index[0] < Abi.FIRST_OBJECT ? Optional.empty() : Optional.of(get(index[0]));
    }

    ReflectedClass get(int typeIndex) {
        ReflectedClass known = classes.get(typeIndex);
        if (known != null) {
            return known;
        }
        synchronized (runtime.globals()) {
            return classes.computeIfAbsent(
                    typeIndex,
                    _ -> new ReflectedClass(
                            engine.runtimeOwner, runtime.api().typeInfo(typeIndex), generatedConstructor(typeIndex)));
        }
    }

    /** Returns the function that the runtime has made from a class's fields, or 0. */
    private long generatedConstructor(int typeIndex) {
        try (Arena arena = Arena.ofConfined()) {
            long column = runtime.api().typeAttribute(Memory.newSpan(arena, ReflectedClass.CONSTRUCTOR));
            int row = column == 0 ? -1 : typeIndex - Memory.getInt(column + Abi.COLUMN_FIRST);
            if (row < 0 || row >= Memory.getInt(column + Abi.COLUMN_SIZE)) {
                return 0;
            }
            long value = Memory.getLong(column) + (long) Abi.ANY_SIZE * row;
            return Memory.getInt(value) == Abi.FUNCTION ? Memory.getLong(value + Abi.PAYLOAD) : 0;
        }
    }
}
