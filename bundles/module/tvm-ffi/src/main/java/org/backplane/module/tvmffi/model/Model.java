package org.backplane.module.tvmffi.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelException;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.Allocator;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.ObjectOwner;
import org.backplane.module.tvmffi.call.Tensors;
import org.backplane.module.tvmffi.call.Values;
import org.backplane.module.tvmffi.library.LoadedPart;
import org.backplane.module.tvmffi.library.RuntimePart;
import org.backplane.module.tvmffi.library.TvmRuntime;
import org.jspecify.annotations.Nullable;

/** A Relax executable as a module whose functions any number of threads may call. */
public final class Model implements LoadedPart {
    // TVM's AllocatorType. The pooled one is faster, and keeps a block of every size that it has served. So on the CPU
    // only a model with fixed shapes gets it. On a GPU every model does, since a free there waits for the device.
    private static final int NAIVE = 1;
    private static final int POOLED = 2;

    private final ObjectOwner owner;
    private final RuntimePart executable;
    private final TensorDevice device;
    private final @Nullable GpuModelCalls onGpu;
    private final int allocator;
    private final MachinePool pool;
    private final List<RuntimePart> machines = new ArrayList<>();
    private final SortedMap<String, CallTarget> functions = new TreeMap<>();

    /**
     * Makes and initialises every machine, and takes the executable over.
     *
     * @param results owns what the functions return
     */
    public Model(ObjectOwner owner, ObjectOwner results, RuntimePart executable, TensorDevice device) {
        this.owner = owner;
        this.executable = executable;
        this.device = device;
        FfiRuntime runtime = owner.engine().runtime("a model");
        this.onGpu = device.isHost() ? null : new GpuModelCalls(owner.engine(), runtime, device);
        // On a GPU each machine would have a copy of the weights.
        int instances = device.isHost() ? owner.engine().environment.settings().instances() : 1;
        this.pool = new MachinePool(instances);
        try {
            Map<String, String> types = ModelFunctions.parameterTypes(executable);
            boolean fixed = !types.isEmpty() && types.values().stream().allMatch(ParameterTypes::hasFixedShape);
            this.allocator = fixed || !device.isHost() ? POOLED : NAIVE;
            // A machine looks functions up in the global table as it starts.
            synchronized (runtime.globals()) {
                for (int i = 0; i < instances; i++) {
                    addMachine();
                }
            }
            ModelFunctions.read(executable, machines.getFirst(), types).forEach(info -> addFunction(info, results));
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    private void addMachine() {
        RuntimePart machine = executable.newModule("vm_load_executable");
        machines.add(machine);
        CallTarget initialise = machine.required("vm_initialization");
        if (device.isHost()) {
            DynamicCalls.call(initialise, device.type(), device.id(), allocator);
        } else {
            // The last device holds the shapes.
            DynamicCalls.call(initialise, device.type(), device.id(), allocator, TensorDevice.CPU.type(), 0, NAIVE);
        }
    }

    private void addFunction(FunctionInfo info, ObjectOwner results) {
        CallTarget[] inEachMachine = machines.stream()
                .map(machine -> machine.required(info.name()).in(results))
                .toArray(CallTarget[]::new);
        GpuModelCalls gpu = onGpu;
        PackedFunction function = gpu == null
                ? arguments -> call(inEachMachine, info, laidOut(arguments))
                : arguments -> gpu.call(laidOut(arguments), onDevice -> call(inEachMachine, info, onDevice));
        functions.put(info.name(), CallTarget.inJava(owner, function, info));
    }

    private @Nullable Object call(CallTarget[] inEachMachine, FunctionInfo info, @Nullable Object[] arguments) {
        int machine = pool.take();
        try {
            return DynamicCalls.call(inEachMachine[machine], arguments);
        } catch (KernelException e) {
            throw ModelFunctions.explain(e, info, arguments);
        } finally {
            pool.give(machine);
        }
    }

    /** Copies the tensors that TVM's code cannot take: it refuses gaps, and assumes its alignment with no check. */
    private static @Nullable Object[] laidOut(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Tensor tensor ? needsCopy(tensor) : argument instanceof List) {
                return Values.mapAll(
                        arguments,
                        value -> value instanceof Tensor tensor && needsCopy(tensor) ? tensor.copy() : value);
            }
        }
        return arguments;
    }

    private static boolean needsCopy(Tensor tensor) {
        return tensor.device().isHost()
                && (Tensors.firstElement(tensor) % Allocator.ALIGNMENT != 0
                        || !tensor.layout().isContiguous());
    }

    public TensorDevice device() {
        return device;
    }

    @Override
    public String kind() {
        return TvmRuntime.MODEL_KIND;
    }

    @Override
    public int propertyMask() {
        return executable.propertyMask();
    }

    @Override
    public List<String> functions() {
        return List.copyOf(functions.keySet());
    }

    @Override
    public Optional<CallTarget> find(String name) {
        return Optional.ofNullable(functions.get(name)).or(() -> executable.find(name));
    }

    @Override
    public void close() {
        functions.values().forEach(target -> owner.engine().javaObjects.release(target.self()));
        machines.forEach(RuntimePart::close);
        executable.close();
    }

    /** Returns a closed model's memory to the system, once the last reference to its executable has gone. */
    public void releaseMemory() {
        Engine engine = owner.engine();
        Runnable emptyPools =
                () -> engine.runtime("a model").call(engine.runtimeOwner, "vm.builtin.memory_manager.clear");
        if (onGpu != null) {
            onGpu.betweenCalls(emptyPools);
        } else if (allocator == POOLED) {
            emptyPools.run();
        }
        if (engine.libc.canTrim()) {
            engine.libc.trim(0);
        }
    }
}
