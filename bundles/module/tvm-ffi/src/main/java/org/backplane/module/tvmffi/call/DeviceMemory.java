package org.backplane.module.tvmffi.call;

import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;

/** Serves a device's memory to the kernel that this thread is calling on a stream. */
public interface DeviceMemory {
    /** Memory that is freed, once the stream has done with it, after {@code release} has run. */
    record Block(long address, Runnable release) {}

    TensorDevice device();

    Block allocate(long bytes);

    /** Returns memory that lasts until the call's work is done. */
    long allocateWorkspace(long bytes);

    /** Lets later work of the same call use a workspace again. */
    void freeWorkspace(long address);

    /** Keeps a tensor until the call's work is done. */
    void keep(Tensor tensor);
}
