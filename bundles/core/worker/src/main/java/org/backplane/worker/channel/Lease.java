package org.backplane.worker.channel;

import org.backplane.api.LiveObject;

/** Keeps a generation for a worker's object that must be closed and is no live object itself. */
@LiveObject
interface Lease extends AutoCloseable {
    @Override
    void close();
}
