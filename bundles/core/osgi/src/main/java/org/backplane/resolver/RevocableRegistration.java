package org.backplane.resolver;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;

/**
 * A service registration that another thread can end while the service's listeners are still being told of it.
 *
 * <p>The framework returns a registration only after its listeners have run, and one of those may be slow. But it hands
 * the registration to a service factory at once, as soon as anybody gets the service.
 */
final class RevocableRegistration<T> implements ServiceFactory<T> {
    private final Class<T> type;
    private final T service;
    private final String key;
    private final String value;
    private volatile @Nullable ServiceRegistration<T> registration;
    private volatile @Nullable BundleContext registering;
    private volatile boolean revoked;

    /** The key and its value are a property that tells this service from the bundle's others of the type. */
    RevocableRegistration(Class<T> type, T service, String key, String value) {
        this.type = type;
        this.service = service;
        this.key = key;
        this.value = value;
    }

    /** Registers the service, or changes its properties. One thread at a time may call this. */
    void publish(BundleContext context, Map<String, ?> properties) {
        ServiceRegistration<T> known = registration;
        if (known != null) {
            known.setProperties(FrameworkUtil.asDictionary(properties));
            return;
        }
        registering = context;
        try {
            if (!revoked) {
                registration = context.registerService(type, this, FrameworkUtil.asDictionary(properties));
            }
        } finally {
            registering = null;
        }
    }

    /** Returns when the service is not registered, and never will be. */
    void revoke() {
        revoked = true;
        try {
            for (BundleContext context; registration == null && (context = registering) != null; ) {
                for (ServiceReference<T> reference : context.getServiceReferences(type, null)) {
                    if (context.getBundle().equals(reference.getBundle()) && value.equals(reference.getProperty(key))) {
                        context.getService(reference);
                    }
                }
                Thread.onSpinWait();
            }
        } catch (InvalidSyntaxException | IllegalStateException _) {
            // The bundle has stopped, and the framework has removed its services.
        }
        unregister(registration);
    }

    static void unregister(@Nullable ServiceRegistration<?> registration) {
        try {
            if (registration != null) {
                registration.unregister();
            }
        } catch (IllegalStateException _) {
            // The framework was first.
        }
    }

    @Override
    public T getService(Bundle consumer, ServiceRegistration<T> own) {
        registration = own;
        return service;
    }

    @Override
    public void ungetService(Bundle consumer, ServiceRegistration<T> own, T unused) {}
}
