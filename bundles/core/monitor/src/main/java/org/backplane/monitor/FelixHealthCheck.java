package org.backplane.monitor;

import java.lang.System.Logger.Level;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.namespace.PackageNamespace;
import org.osgi.framework.wiring.BundleCapability;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.util.tracker.BundleTracker;

/**
 * Offers the health as a Felix {@code HealthCheck} while a bundle exports that API.
 *
 * <p>It uses reflection, since an optional import would miss an API that is installed later, and a refresh to wire it
 * would lose the statistics.
 */
final class FelixHealthCheck extends BundleTracker<ServiceRegistration<?>> {
    private static final String API = "org.apache.felix.hc.api";

    private final BundleContext own;
    private final HealthAssessor assessor;

    FelixHealthCheck(BundleContext context, HealthAssessor assessor) {
        super(context, Bundle.RESOLVED | Bundle.STARTING | Bundle.ACTIVE | Bundle.STOPPING, null);
        this.own = context;
        this.assessor = assessor;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A proxy is equal to itself alone.
    public @Nullable ServiceRegistration<?> addingBundle(Bundle bundle, @Nullable BundleEvent event) {
        if (!exportsTheApi(bundle)) {
            return null;
        }
        try {
            Class<?> check = bundle.loadClass(API + ".HealthCheck");
            Class<?> status = bundle.loadClass(API + ".Result$Status");
            Constructor<?> result = bundle.loadClass(API + ".Result").getConstructor(status, String.class);
            InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
                case "equals" -> arguments != null && proxy == arguments[0];
                case "hashCode" -> System.identityHashCode(proxy);
                case "toString" -> "Backplane's health check";
                default -> {
                    Health health = assessor.health();
                    yield result.newInstance(status.getField(statusOf(health)).get(null), health.text());
                }
            };
            return own.registerService(
                    check.getName(),
                    Proxy.newProxyInstance(check.getClassLoader(), new Class<?>[] {check}, handler),
                    FrameworkUtil.asDictionary(Map.of("hc.name", "Backplane", "hc.tags", new String[] {"backplane"})));
        } catch (ReflectiveOperationException | LinkageError e) {
            Log.get().log(Level.WARNING, "there is no health check for the API of " + bundle + ": " + e);
            return null;
        }
    }

    private static boolean exportsTheApi(Bundle bundle) {
        BundleWiring wiring = bundle.adapt(BundleWiring.class);
        List<BundleCapability> exports =
                wiring == null ? null : wiring.getCapabilities(PackageNamespace.PACKAGE_NAMESPACE);
        if (exports != null) {
            for (BundleCapability export : exports) {
                if (API.equals(export.getAttributes().get(PackageNamespace.PACKAGE_NAMESPACE))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static String statusOf(Health health) {
        return !health.healthy() ? "CRITICAL" : health.problems().isEmpty() ? "OK" : "WARN";
    }

    @Override
    public void removedBundle(Bundle bundle, @Nullable BundleEvent event, ServiceRegistration<?> registration) {
        registration.unregister();
    }
}
