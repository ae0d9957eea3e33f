package org.backplane.resolver;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.util.List;
import org.backplane.engine.Engine;
import org.backplane.engine.container.Provider;
import org.backplane.runtime.Log;
import org.backplane.spi.BackendProvider;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.wiring.BundleCapability;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.util.tracker.ServiceTracker;
import org.osgi.util.tracker.ServiceTrackerCustomizer;

/**
 * Follows {@link BackendProvider} services, and the bundle events that tell whether more are to come.
 *
 * <p>It is a plain tracker and not a Declarative Services reference, because a deactivation can take as long as the drain
 * and must hold no component lock meanwhile.
 */
final class ProviderTracker implements ServiceTrackerCustomizer<BackendProvider, Provider>, SynchronousBundleListener {
    private final BundleContext context;
    private final Engine engine;
    private @Nullable ServiceTracker<BackendProvider, Provider> tracker;

    ProviderTracker(BundleContext context, Engine engine) {
        this.context = context;
        this.engine = engine;
    }

    void open() {
        context.addBundleListener(this);
        for (Bundle bundle : context.getBundles()) {
            if (bundle.getState() < Bundle.STARTING) {
                installed(bundle);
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
            provider = new Provider(
                    service,
                    requireNonNull(service.declare(), "declare() returned null"),
                    new OsgiBundle(bundle, context));
        } catch (RuntimeException | LinkageError e) {
            Log.get().log(Level.ERROR, "the bundle " + bundle.getSymbolicName() + " cannot declare its backend", e);
            context.ungetService(reference);
            return null;
        }
        engine.declare(provider);
        return provider;
    }

    private void installed(Bundle bundle) {
        if (offersProvider(bundle)) {
            engine.bundleInstalled(bundle.getBundleId());
        }
    }

    /** bnd writes this capability for each component's service. */
    private static boolean offersProvider(Bundle bundle) {
        BundleRevision revision = bundle.adapt(BundleRevision.class);
        if (revision != null) {
            for (BundleCapability service : revision.getDeclaredCapabilities("osgi.service")) {
                if (service.getAttributes().get(Constants.OBJECTCLASS) instanceof List<?> types
                        && types.contains(BackendProvider.class.getName())) {
                    return true;
                }
            }
        }
        return false;
    }

    @Override
    public void modifiedService(ServiceReference<BackendProvider> reference, Provider provider) {}

    @Override
    public void removedService(ServiceReference<BackendProvider> reference, Provider provider) {
        engine.withdraw(provider);
        context.ungetService(reference);
    }

    @Override
    public void bundleChanged(BundleEvent event) {
        long id = event.getBundle().getBundleId();
        switch (event.getType()) {
            case BundleEvent.INSTALLED -> installed(event.getBundle());
            case BundleEvent.STARTING, BundleEvent.STARTED ->
                engine.bundleStarting(
                        id, context.getBundle(Constants.SYSTEM_BUNDLE_ID).getState() == Bundle.STARTING);
            case BundleEvent.STOPPING -> {
                if (id == Constants.SYSTEM_BUNDLE_ID) {

                    // Before any bundle stops, since a backend's stop waits for a call that may be waiting for a probe.
                    engine.beginShutdown();
                }
                engine.bundleStopping(id);
            }
            case BundleEvent.UNINSTALLED -> engine.bundleUninstalled(id);
            default -> {}
        }
    }
}
