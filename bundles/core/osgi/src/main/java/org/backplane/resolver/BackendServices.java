package org.backplane.resolver;

import java.util.Map;
import org.backplane.api.BackendService;
import org.backplane.engine.container.ServicePublisher;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.service.condition.Condition;

/** Registers a backend's {@link BackendService} and then its {@link Condition}, through the backend's own bundle. */
final class BackendServices implements ServicePublisher {
    private final Bundle bundle;
    private final String conditionId;
    private final RevocableRegistration<BackendService> service;
    private final RevocableRegistration<Condition> condition;
    private boolean conditionPublished;

    BackendServices(Bundle bundle, BackendService backend) {
        this.bundle = bundle;
        this.conditionId = "backplane." + backend.name();
        this.service = new RevocableRegistration<>(BackendService.class, backend, BackendService.NAME, backend.name());
        this.condition =
                new RevocableRegistration<>(Condition.class, Condition.INSTANCE, Condition.CONDITION_ID, conditionId);
    }

    @Override
    public void publish(Map<String, Object> properties) {
        BundleContext context = bundle.getBundleContext();
        if (context == null) {
            return;
        }
        try {
            service.publish(context, properties);
            if (!conditionPublished) {
                conditionPublished = true;
                condition.publish(context, Map.of(Condition.CONDITION_ID, conditionId));
            }
        } catch (IllegalStateException _) {
            // They have been withdrawn, or the bundle has stopped.
        }
    }

    @Override
    public void withdraw() {
        condition.revoke();
        service.revoke();
    }
}
