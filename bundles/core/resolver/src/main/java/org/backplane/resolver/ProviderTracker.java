package org.backplane.resolver;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import org.backplane.runtime.Log;
import org.backplane.spi.BackendProvider;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.util.tracker.ServiceTracker;
import org.osgi.util.tracker.ServiceTrackerCustomizer;

/**
 * Follows {@link BackendProvider} services, and the bundle events that tell whether more are to come.
 *
 * <p>It is a plain tracker and not a Declarative Services reference, because a departure can take as long as the drain
 * and must hold no component lock meanwhile.
 */
final class ProviderTracker implements ServiceTrackerCustomizer<BackendProvider, Provider>, SynchronousBundleListener {
    private final BundleContext context;
    private final Registry registry;
    private final Lifecycle lifecycle;
    private final Runnable stopProbes;
    private @Nullable ServiceTracker<BackendProvider, Provider> tracker;

    ProviderTracker(BundleContext context, Registry registry, Lifecycle lifecycle, Runnable stopProbes) {
        this.stopProbes = stopProbes;
        this.context = context;
        this.registry = registry;
        this.lifecycle = lifecycle;
    }

    void open() {
        context.addBundleListener(this);
        for (Bundle bundle : context.getBundles()) {
            if (bundle.getState() < Bundle.STARTING) {
                registry.startUp().installed(bundle);
            }
        }
        tracker = new ServiceTracker<>(context, BackendProvider.class, this);
        tracker.open();
    }

    void close() {
        requireNonNull(tracker).close();
        context.removeBundleListener(this);
    }

    @Override
    public @Nullable Provider addingService(ServiceReference<BackendProvider> reference) {
        Bundle bundle = reference.getBundle();
        BackendProvider service = context.getService(reference);
        if (service == null || bundle == null) {
            return null;
        }
        Provider provider;
        try {
            provider = new Provider(service, requireNonNull(service.declare(), "declare() returned null"), bundle);
        } catch (RuntimeException | LinkageError e) {
            Log.get().log(Level.ERROR, "the bundle " + bundle.getSymbolicName() + " cannot declare its backend", e);
            context.ungetService(reference);
            return null;
        }
        lifecycle.declare(provider);
        settled(bundle.getBundleId());
        return provider;
    }

    private void settled(long bundleId) {
        if (registry.startUp().settled(bundleId)) {
            registry.update(() -> {});
        }
    }

    @Override
    public void modifiedService(ServiceReference<BackendProvider> reference, Provider provider) {}

    @Override
    public void removedService(ServiceReference<BackendProvider> reference, Provider provider) {
        lifecycle.withdraw(provider);
        context.ungetService(reference);
    }

    @Override
    public void bundleChanged(BundleEvent event) {
        long id = event.getBundle().getBundleId();
        switch (event.getType()) {
            case BundleEvent.INSTALLED -> registry.startUp().installed(event.getBundle());
            case BundleEvent.STARTING, BundleEvent.STARTED ->
                registry.startUp()
                        .starting(
                                id,
                                context.getBundle(Constants.SYSTEM_BUNDLE_ID).getState() == Bundle.STARTING);
            case BundleEvent.STOPPING -> {
                if (id == Constants.SYSTEM_BUNDLE_ID) {
                    registry.update(registry::beginShutdown);
                    // Before any bundle stops, since a backend's stop waits for a call that may be waiting for a probe.
                    stopProbes.run();
                }
                settled(id);
            }
            case BundleEvent.UNINSTALLED -> {
                registry.update(() -> registry.all().forEach(backend -> backend.uninstalled(id)));
                settled(id);
            }
            default -> {}
        }
    }
}
