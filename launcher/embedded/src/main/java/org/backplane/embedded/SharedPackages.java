package org.backplane.embedded;

import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.Contract;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.namespace.PackageNamespace;
import org.osgi.framework.wiring.BundleCapability;
import org.osgi.framework.wiring.BundleRevision;

/**
 * The parent of every bundle's class loader. It gives bundles the application's own classes of the contracts, so that a
 * service has the type that the application knows.
 *
 * <p>The shared packages are Backplane's API, the exports of each bundle that declares a contract, and the packages that
 * those use. A bundle's other classes stay its own, whatever versions of them the application has. So do shared ones
 * that the application lacks.
 */
final class SharedPackages extends ClassLoader implements SynchronousBundleListener {
    private static final String API = "org.backplane.api";

    static {
        registerAsParallelCapable();
    }

    private final ClassLoader application;
    private final Map<Bundle, ClassLoader> parents = new ConcurrentHashMap<>();
    private final Set<String> shared = ConcurrentHashMap.newKeySet();
    /** For each exported package, those whose types are in its signatures. */
    private final Map<String, List<String>> uses = new HashMap<>();

    SharedPackages(ClassLoader application) {
        super("backplane-shared", null);
        this.application = application;
    }

    Map<String, Object> frameworkProperties() {
        return Map.of(
                Constants.FRAMEWORK_BOOTDELEGATION,
                "*",
                "felix.bootdelegation.classloaders",
                parents,
                // Otherwise Felix looks on the class path for any class that a bundle lacks.
                "felix.bootdelegation.implicit",
                "false");
    }

    @Override
    public synchronized void bundleChanged(BundleEvent event) {
        Bundle bundle = event.getBundle();
        switch (event.getType()) {
            case BundleEvent.INSTALLED, BundleEvent.UPDATED -> {
                parents.put(bundle, this);
                read(bundle.adapt(BundleRevision.class));
            }
            case BundleEvent.UNINSTALLED -> parents.remove(bundle);
            default -> {}
        }
    }

    private void read(BundleRevision bundle) {
        boolean share = API.equals(bundle.getSymbolicName())
                || !bundle.getDeclaredCapabilities(Contract.NAMESPACE).isEmpty();
        for (BundleCapability export : bundle.getDeclaredCapabilities(PackageNamespace.PACKAGE_NAMESPACE)) {
            String name = String.valueOf(export.getAttributes().get(PackageNamespace.PACKAGE_NAMESPACE));
            String used = export.getDirectives().get(Constants.USES_DIRECTIVE);
            uses.put(name, used == null ? List.of() : List.of(used.strip().split("\\s*,\\s*")));
            if (share || shared.contains(name)) {
                share(name);
            }
        }
    }

    private void share(String name) {
        shared.add(name);
        for (String used : uses.getOrDefault(name, List.of())) {
            if (!shared.contains(used)) {
                share(used);
            }
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        String packageName = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        if (name.startsWith("java.") || shared.contains(packageName)) {
            return application.loadClass(name);
        }
        throw new ClassNotFoundException(name);
    }

    /** Resources always come from bundles, where the probe's class path is taken from. */
    @Override
    public @Nullable URL getResource(String name) {
        return null;
    }

    @Override
    public Enumeration<URL> getResources(String name) {
        return Collections.emptyEnumeration();
    }
}
