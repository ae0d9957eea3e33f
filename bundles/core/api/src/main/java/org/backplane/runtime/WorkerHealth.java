package org.backplane.runtime;

import java.util.List;
import java.util.Map;
import org.backplane.api.Finding;
import org.osgi.annotation.versioning.ConsumerType;

/** The service with which the resolver tells the health check of workers that keep dying. It is thread-safe. */
@ConsumerType
public interface WorkerHealth {
    /** Returns the problems of each backend or {@code module:NAME} whose worker has some. It never waits. */
    Map<String, List<Finding>> problems();
}
