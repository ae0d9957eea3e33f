package org.backplane.module.tvmffi.library;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.module.DataType;
import org.backplane.module.KernelException;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.call.Allocator;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.Tensors;

/**
 * The temporary memory of code from TVM's compiler. TVM's own pools keep it for as long as each calling thread lives, and
 * take no account of streams. Here the CPU's comes from the C heap, and a device's from the stream that the kernel was
 * called on. On no such stream it is a tensor of TVM's, whose release waits for the work.
 */
final class Workspaces {
    static final String ALLOCATE = "TVMBackendAllocWorkspace";
    static final String FREE = "TVMBackendFreeWorkspace";

    private final Engine engine;
    private final Map<Long, Tensor> fromTvm = new ConcurrentHashMap<>();

    Workspaces(Engine engine) {
        this.engine = engine;
    }

    /** Returns an address, or raises an error and returns 0. */
    long allocate(int deviceType, int deviceId, long bytes, int typeCode, int typeBits) {
        try {
            long memory = bytes < 0 ? 0 : allocate(deviceType, deviceId, bytes);
            if (memory == 0) {
                throw new KernelException(
                        "MemoryError",
                        "there is no memory for a workspace of " + Long.toUnsignedString(bytes) + " bytes");
            }
            return memory;
        } catch (RuntimeException e) {
            engine.errors.raise(e);
            return 0;
        }
    }

    private long allocate(int deviceType, int deviceId, long bytes) {
        if (deviceType == TensorDevice.CPU.type()) {
            return onTheHeap(bytes);
        }
        TensorDevice device = new TensorDevice(deviceType, deviceId);
        return engine.queuedWork
                .memoryOf(device)
                .map(call -> call.allocateWorkspace(bytes))
                .orElseGet(() -> allocateFromTvm(device, bytes));
    }

    private long allocateFromTvm(TensorDevice device, long bytes) {
        FfiRuntime runtime = engine.attachedRuntime();
        long deviceApi = runtime == null || !device.equals(TensorDevice.cuda(device.id()))
                ? 0
                : runtime.globals().retain("device_api.cuda");
        if (runtime == null || deviceApi == 0) {
            throw new KernelException(
                    "RuntimeError",
                    "there is no workspace on " + device + " outside a stream: use launch or callOn, or register __"
                            + ALLOCATE);
        }
        ReferenceCounts.release(deviceApi);
        Tensor memory = (Tensor) requireNonNull(runtime.call(
                engine.runtimeOwner,
                "runtime.TVMTensorAllocWithScope",
                Shape.of(Math.max(1, bytes)),
                DataType.UINT8,
                device,
                null));
        long address = Tensors.firstElement(memory);
        fromTvm.put(address, memory);
        return address;
    }

    /** The word before the memory holds the start of its block. */
    private long onTheHeap(long bytes) {
        long block = engine.libc.malloc(Allocator.ALIGNMENT + Allocator.aligned(Math.max(1, bytes)));
        if (block == 0) {
            return 0;
        }
        long memory = Allocator.aligned(block + Long.BYTES);
        Memory.putLong(memory - Long.BYTES, block);
        return memory;
    }

    int free(int deviceType, int deviceId, long memory) {
        if (deviceType == TensorDevice.CPU.type()) {
            engine.libc.free(memory == 0 ? 0 : Memory.getLong(memory - Long.BYTES));
            return 0;
        }
        TensorDevice device = new TensorDevice(deviceType, deviceId);
        try (Tensor own = fromTvm.remove(memory)) {
            if (own == null) {
                engine.queuedWork.memoryOf(device).ifPresent(call -> call.freeWorkspace(memory));
            } else {
                FfiRuntime runtime = engine.runtime("a workspace");
                long stream = runtime.api().getStream(deviceType, deviceId);
                runtime.call(engine.runtimeOwner, "runtime.Device_StreamSync", device, stream);
            }
        }
        return 0;
    }
}
