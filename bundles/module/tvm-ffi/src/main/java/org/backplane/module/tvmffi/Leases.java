package org.backplane.module.tvmffi;

import org.backplane.api.LiveObject;

/**
 * The live objects behind what callers hold. The core counts their use, closes them with their backend, and reports
 * those that are forgotten. Their names appear in its messages.
 */
final class Leases {
    private Leases() {}

    interface Lease extends AutoCloseable {
        @Override
        void close();
    }

    @LiveObject
    interface ModuleHandle extends Lease {}

    @LiveObject
    interface FunctionHandle extends Lease {}

    @LiveObject
    interface ObjectHandle extends Lease {}

    @LiveObject
    interface TensorHandle extends Lease {}

    @LiveObject
    interface QueuedCall extends Lease {}
}
