package org.backplane.module.tvmffi.library;

import org.backplane.module.KernelException;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.Allocator;
import org.backplane.module.tvmffi.call.Engine;

/**
 * The temporary memory of code from TVM's compiler. The CPU's comes from the C heap, since TVM's own pool keeps it for
 * as long as the thread lives. A device's comes from the stream that the kernel was called on.
 */
public final class Workspaces {
    public static final String ALLOCATE = "TVMBackendAllocWorkspace";
    public static final String FREE = "TVMBackendFreeWorkspace";

    private final Engine engine;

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
            return engine.libc.alignedAlloc(Allocator.ALIGNMENT, Allocator.aligned(Math.max(1, bytes)));
        }
        TensorDevice device = new TensorDevice(deviceType, deviceId);
        return engine.queuedWork
                .memoryOf(device)
                .orElseThrow(() -> new KernelException(
                        "RuntimeError",
                        "there is no workspace on " + device + " outside a stream: use launch or callOn, or register __"
                                + ALLOCATE))
                .allocateWorkspace(bytes);
    }

    int free(int deviceType, int deviceId, long memory) {
        if (deviceType == TensorDevice.CPU.type()) {
            engine.libc.free(memory);
        } else {
            engine.queuedWork
                    .memoryOf(new TensorDevice(deviceType, deviceId))
                    .ifPresent(call -> call.freeWorkspace(memory));
        }
        return 0;
    }
}
