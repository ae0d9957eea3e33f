package org.backplane.runtime;

import java.util.List;
import org.backplane.api.Finding;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.framework.Bundle;

/**
 * The service with which an extender tells a deployer whether a bundle's new revision works, so that the deployer can
 * put the earlier one back. It is thread-safe.
 */
@ConsumerType
public interface UpdateCheck {
    /** One update, from before the bundle stops until it works or the earlier revision is back. */
    @ConsumerType
    interface Update extends AutoCloseable {
        /** Waits until the extender has loaded what the bundle has now, and returns why any of it failed. */
        List<Finding> awaitFailures();

        @Override
        default void close() {}
    }

    /** Notes what the bundle serves. Until the result is closed, calls to that wait for a successor. */
    Update begin(Bundle bundle);
}
