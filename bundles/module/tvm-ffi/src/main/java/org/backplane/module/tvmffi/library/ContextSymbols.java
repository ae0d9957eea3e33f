package org.backplane.module.tvmffi.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import org.backplane.binding.Upcall;
import org.backplane.module.KernelException;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Libc;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.SafeCalls;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.Errors;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.runtime.Ffm;

/** The addresses that a library gets in its pointer variables as it loads: TVM's own, and those that callers add. */
public final class ContextSymbols {
    public static final String LOOK_UP = "TVMFFIEnvModLookupFromImports";

    /** The runtime has functions of these names, which are faster than upcalls. */
    private static final List<String> IN_RUNTIME = List.of(
            "TVMFFIFunctionCall",
            "TVMFFIErrorSetRaisedFromCStr",
            "TVMFFIErrorSetRaisedFromCStrParts",
            "TVMFFIHandleInitOnce");

    private static final MethodHandle INITIALISE = Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_LONG), false);

    private final Engine engine;
    private final Map<String, Long> standard = new ConcurrentHashMap<>();
    private final Map<String, MemorySegment> registered = new ConcurrentHashMap<>();
    private final Map<Long, ToLongFunction<String>> contexts = new ConcurrentHashMap<>();
    private final AtomicLong tokens = new AtomicLong();
    private final Object initialising = new Object();

    public ContextSymbols(Engine engine) {
        this.engine = engine;
        Libc libc = engine.libc;
        Errors errors = engine.errors;
        ParallelLaunch parallel =
                new ParallelLaunch(errors, () -> engine.environment.settings().threads());
        add("TVMFFIFunctionCall", libc.safeCall(ContextSymbols::callObject));
        add(
                "TVMFFIErrorSetRaisedFromCStr",
                libc.setError((kind, text) -> errors.raise(Memory.text(kind), Memory.text(text))));
        add("TVMFFIErrorSetRaisedFromCStrParts", libc.setErrorParts(this::raiseParts));
        add("TVMFFIHandleInitOnce", libc.initOnce((handle, make) -> errors.guard(() -> initialiseOnce(handle, make))));
        add(LOOK_UP, libc.lookUp((context, name, out) -> errors.guard(() -> lookUp(context, Memory.text(name), out))));
        Workspaces workspaces = new Workspaces(engine);
        add(Workspaces.ALLOCATE, libc.allocateWorkspace(workspaces::allocate));
        add(
                Workspaces.FREE,
                libc.freeWorkspace((type, id, memory) -> errors.guard(() -> workspaces.free(type, id, memory))));
        add(
                "TVMBackendParallelLaunch",
                libc.launch((task, data, tasks) -> errors.guard(() -> parallel.launch(task, data, tasks))));
        add("TVMBackendParallelBarrier", libc.barrier((_, group) -> errors.guard(() -> parallel.await(group))));
    }

    public Engine engine() {
        return engine;
    }

    private void add(String function, Upcall<?> upcall) {
        standard.put("__" + function, upcall.pointer().address());
    }

    public void register(String name, MemorySegment address) {
        if (name.isBlank() || name.startsWith(Abi.FUNCTION_PREFIX) || !address.isNative()) {
            throw new IllegalArgumentException("cannot register the context symbol '" + name
                    + "': it needs a native address, and a name that does not start with " + Abi.FUNCTION_PREFIX);
        }
        registered.put(name, address);
    }

    /** Returns every symbol. {@code delegated} is for a library whose context is the runtime's module and not a token. */
    public SortedMap<String, Long> all(boolean delegated) {
        SortedMap<String, Long> all = new TreeMap<>(standard);
        FfiRuntime runtime = engine.attachedRuntime();
        if (runtime != null) {
            for (String function : IN_RUNTIME) {
                long address = runtime.library().unsafeAddress(function);
                if (address != 0) {
                    all.put("__" + function, address);
                }
            }
            if (delegated) {
                all.put("__" + LOOK_UP, runtime.library().unsafeAddress(LOOK_UP));
            }
        }
        registered.forEach((name, address) -> all.put(name, address.address()));
        return all;
    }

    /** Returns the token for a library's context slot. The function gives a borrowed function object, or 0. */
    public long openContext(ToLongFunction<String> imports) {
        long token = tokens.incrementAndGet();
        contexts.put(token, imports);
        return token;
    }

    public void closeContext(long token) {
        contexts.remove(token);
    }

    private int lookUp(long context, String name, long out) {
        ToLongFunction<String> imports = contexts.get(context);
        if (imports == null) {
            throw new KernelException(
                    "RuntimeError", "the look-up of " + name + " needs the value of __tvm_ffi__library_ctx");
        }
        long function = imports.applyAsLong(name);
        if (function == 0) {
            throw new KernelException(
                    "RuntimeError",
                    "cannot find the function " + name + " in the module's imports or the global table");
        }
        Memory.putLong(out, function);
        return 0;
    }

    private static int callObject(long function, long arguments, int count, long result) {
        return SafeCalls.call(SafeCalls.codeOf(function), function, arguments, count, result, List.of());
    }

    private void raiseParts(long kind, long parts, int count) {
        StringBuilder text = new StringBuilder();
        for (long part : Memory.longs(parts, count)) {
            text.append(Memory.text(part));
        }
        engine.errors.raise(Memory.text(kind), text.toString());
    }

    private int initialiseOnce(long handle, long initialiser) {
        if (Memory.getVolatile(handle) != 0) {
            return 0;
        }
        synchronized (initialising) {
            if (Memory.getVolatile(handle) != 0) {
                return 0;
            }
            long frame = CallFrames.take(0);
            try {
                int status =
                        (int) INITIALISE.invokeExact(MemorySegment.ofAddress(initialiser), CallFrames.result(frame));
                long value = Memory.getLong(CallFrames.result(frame));
                if (status == 0 && value == 0) {
                    throw new KernelException("RuntimeError", "an initialiser succeeded and gave NULL");
                }
                Memory.putRelease(handle, status == 0 ? value : 0);
                return status;
            } catch (Throwable e) {
                throw Ffm.unchecked(e);
            } finally {
                CallFrames.give(frame);
            }
        }
    }
}
