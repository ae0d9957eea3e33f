package org.backplane.collective.spi;

import org.backplane.api.BackendResolver;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.Requirement;
import org.backplane.collective.Collectives;
import org.backplane.device.Device;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;

/** Asks the resolver for the collectives that take a device's buffers. */
final class Pairing {
    private Pairing() {}

    /**
     * Returns those collectives, or their stub. The resolver is looked up here, because a provider with a reference to
     * it would be declared only after the lasting services have begun to take calls.
     */
    static Collectives find(CollectiveDriver asked, Device device) {
        Bundle bundle = FrameworkUtil.getBundle(asked.getClass());
        BundleContext context = bundle == null ? null : bundle.getBundleContext();
        ServiceReference<BackendResolver> reference =
                context == null ? null : context.getServiceReference(BackendResolver.class);
        BackendResolver resolver = context == null || reference == null ? null : context.getService(reference);
        if (context == null || resolver == null) {
            throw new BackendUnavailableException(
                    Finding.Code.BACKEND_MISSING,
                    asked.traits().name() + " takes no buffers of " + device
                            + ", and there is no resolver to find another",
                    "start the resolver");
        }
        try {
            return resolver.resolve(
                    Collectives.class, Requirement.any().features(Collectives.BUFFERS_OF + device.backend()));
        } finally {
            context.ungetService(reference);
        }
    }
}
