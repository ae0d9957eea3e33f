package org.backplane.module.tvmffi.call;

import org.backplane.api.LiveObject;

/**
 * The live objects behind what callers hold. The core counts their use, closes them with their backend, and reports
 * those that are forgotten. Their names appear in its messages.
 */
public final class LiveObjects {
    private LiveObjects() {}

    interface Lease extends AutoCloseable {
        @Override
        void close();
    }

    @LiveObject
    public interface ModuleHandle extends Lease {}

    @LiveObject
    public interface FunctionHandle extends Lease {}

    @LiveObject
    interface ObjectHandle extends Lease {}

    @LiveObject
    interface TensorHandle extends Lease {}

    @LiveObject
    public interface QueuedCall extends Lease {}
}
