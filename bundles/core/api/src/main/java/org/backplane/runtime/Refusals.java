package org.backplane.runtime;

import java.util.List;
import org.backplane.api.Finding;
import org.osgi.annotation.versioning.ConsumerType;

/** The service with which a deployer tells the health check what it has refused. It is thread-safe. */
@ConsumerType
public interface Refusals {
    /** Returns why each file or bundle that is still deployed does not serve. It never waits for a deployment. */
    List<Finding> refusals();
}
