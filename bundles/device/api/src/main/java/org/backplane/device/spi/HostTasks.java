package org.backplane.device.spi;

import org.backplane.api.Contract;
import org.osgi.annotation.versioning.ProviderType;

/** Queues Java code on the streams of the {@code host} backend, for backends that compute on its buffers. */
@Contract
@ProviderType
public interface HostTasks {
    /**
     * Queues a task, which runs on the stream's own thread. It may use the addresses that the submission has given, and
     * must not wait for its stream or close what that uses. What it throws is reported by the stream's next wait.
     *
     * @throws IllegalArgumentException if the submission is not on a stream of {@code host}
     */
    void enqueue(Submission work, Runnable task);
}
