package org.backplane.module.tvmffi.model;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.Values;
import org.jspecify.annotations.Nullable;

/**
 * Runs a model on a GPU. TVM's pool of device memory hands a block out again as soon as the last kernel that uses it
 * is queued, whatever the stream. So the models of one device take turns, and each call waits for its own work.
 */
final class GpuModelCalls {
    private static final Map<TensorDevice, ReentrantLock> TURNS = new ConcurrentHashMap<>();

    private final Engine engine;
    private final FfiRuntime runtime;
    private final TensorDevice device;
    private final ReentrantLock turn;

    GpuModelCalls(Engine engine, FfiRuntime runtime, TensorDevice device) {
        this.engine = engine;
        this.runtime = runtime;
        this.device = device;
        this.turn = TURNS.computeIfAbsent(device, _ -> new ReentrantLock(true));
    }

    /** Copies the host's tensors to the device. Results stay there only if the call is on one of its streams. */
    @Nullable
    Object call(@Nullable Object[] arguments, PackedFunction function) {
        List<Tensor> copies = new ArrayList<>();
        turn.lock();
        try {
            Object result = callAndWait(function, Values.mapAll(arguments, value -> toDevice(value, copies)));
            if (engine.queuedWork.memoryOf(device).isPresent()) {
                return result;
            }
            try {
                return Values.map(result, this::toHost);
            } finally {
                Values.map(result, value -> value instanceof Tensor tensor && copies.add(tensor));
                copies.removeAll(Arrays.asList(arguments));
            }
        } finally {
            copies.forEach(Tensor::close);
            turn.unlock();
        }
    }

    private @Nullable Object callAndWait(PackedFunction function, @Nullable Object[] arguments) {
        try {
            return function.call(arguments);
        } finally {
            tvm("runtime.Device_StreamSync", device, runtime.api().getStream(device.type(), device.id()));
        }
    }

    private Object toDevice(Object value, List<Tensor> copies) {
        if (!(value instanceof Tensor tensor && tensor.device().isHost())) {
            return value;
        }
        Tensor copy = (Tensor)
                requireNonNull(tvm("runtime.TVMTensorAllocWithScope", tensor.shape(), tensor.type(), device, null));
        copies.add(copy);
        copy(tensor, copy);
        return copy;
    }

    private Object toHost(Object value) {
        if (!(value instanceof Tensor tensor)) {
            return value;
        }
        Tensor copy = Tensor.allocate(tensor.type(), tensor.shape().toArray());
        copy(tensor, copy);
        return copy;
    }

    /** TVM copies on the default stream, which the caller's stream need not follow. */
    private void copy(Tensor from, Tensor to) {
        tvm("runtime.TVMTensorCopyFromTo", from, to);
        tvm("runtime.Device_StreamSync", device, 0);
    }

    void betweenCalls(Runnable action) {
        turn.lock();
        try {
            action.run();
        } finally {
            turn.unlock();
        }
    }

    private @Nullable Object tvm(String function, @Nullable Object... arguments) {
        return runtime.call(engine.runtimeOwner, function, arguments);
    }
}
