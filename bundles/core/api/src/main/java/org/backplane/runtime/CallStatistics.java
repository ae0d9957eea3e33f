package org.backplane.runtime;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Counts and times calls. The service is registered only while statistics are switched on. The resolver and the kernel
 * modules track it, and put nothing on the path of a call while it is absent. It is thread-safe.
 */
@ConsumerType
public interface CallStatistics {
    /** Takes the calls of one method or function, from any number of threads. */
    @ConsumerType
    interface Recorder {
        void record(long nanos, boolean failed);
    }

    /**
     * Returns the recorder of one method. Every generation of a target gets the same one.
     *
     * @param target a backend's name, or {@code module:NAME}
     * @param method {@code Contract.method} for a backend, and the function's name for a module
     */
    Recorder recorder(String target, String method);
}
