package org.backplane.engine.container;

import java.util.Map;

/** Shows one backend's service to other bundles. Both methods run those bundles' listeners, so hold no lock. */
public interface ServicePublisher {
    /** Registers the service or changes its properties, unless it has been withdrawn. One thread at a time may call this. */
    void publish(Map<String, Object> properties);

    /** Unregisters the service for good, without waiting for a listener that is still hearing of it. */
    void withdraw();
}
