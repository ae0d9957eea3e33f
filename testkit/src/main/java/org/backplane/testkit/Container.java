package org.backplane.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.backplane.api.BackendResolver;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.Filter;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.launch.Framework;
import org.osgi.util.tracker.ServiceTracker;

/**
 * A real Felix with Declarative Services and Backplane's core.
 *
 * <p>The API packages, and any that the caller adds, come from the caller's class path by boot delegation, so that the
 * caller can use services by their types. Manifests resolve as usual, and every other class comes from its bundle.
 */
public final class Container implements AutoCloseable {
    private static final List<String> CORE = List.of(
            "org.osgi.util.function",
            "org.osgi.util.promise",
            "org.osgi.service.component",
            "org.apache.felix.scr",
            "backplane-api",
            "backplane-loader",
            "backplane-resolver");
    private static final String API =
            "org.backplane.api,org.backplane.spi,org.backplane.binding,org.backplane.runtime,org.backplane.command";
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Framework framework;
    private final Map<String, Bundle> built = new HashMap<>();

    /** Starts the framework, with its storage and Backplane's cache in the folder. */
    public Container(Path folder, Map<String, String> settings, Class<?>... sharedPackages) throws BundleException {
        Map<String, String> properties = new HashMap<>();
        properties.put(Constants.FRAMEWORK_STORAGE, folder.resolve("storage").toString());
        properties.put(Constants.FRAMEWORK_STORAGE_CLEAN, Constants.FRAMEWORK_STORAGE_CLEAN_ONFIRSTINIT);
        properties.put(Constants.FRAMEWORK_BUNDLE_PARENT, Constants.FRAMEWORK_BUNDLE_PARENT_APP);
        properties.put(
                Constants.FRAMEWORK_BOOTDELEGATION,
                Stream.concat(Stream.of(API), Stream.of(sharedPackages).flatMap(Container::packagesOf))
                        .collect(joining(",")));
        // Otherwise Felix would hide a missing class by looking on the class path.
        properties.put("felix.bootdelegation.implicit", "false");
        properties.put("backplane.cache", folder.resolve("cache").toString());
        // A cold probe of a large library can take longer than the default on a loaded host.
        properties.put("backplane.probe.timeout", "10m");
        properties.putAll(settings);
        framework = new org.apache.felix.framework.FrameworkFactory().newFramework(properties);
        framework.start();
        for (String artifact : CORE) {
            built(artifact);
        }
    }

    /** The shared tensor types name those of devices, so the two packages must come from one place. */
    private static Stream<String> packagesOf(Class<?> shared) {
        String name = shared.getPackageName();
        return name.equals("org.backplane.device") ? Stream.of(name, "org.backplane.tensor") : Stream.of(name);
    }

    public BundleContext context() {
        return framework.getBundleContext();
    }

    /** Returns the bundle of a Maven artifact on the class path, installed and started on first use. */
    public Bundle built(String artifact) throws BundleException {
        Bundle bundle = built.get(artifact);
        if (bundle == null) {
            bundle = context().installBundle(Artifacts.find(artifact).toUri().toString());
            built.put(artifact, bundle);
            bundle.start();
        }
        return bundle;
    }

    public Bundle start(byte[] jar) throws BundleException {
        Bundle bundle = context().installBundle("test:" + UUID.randomUUID(), new ByteArrayInputStream(jar));
        bundle.start();
        return bundle;
    }

    public BackendResolver resolver() {
        return service(BackendResolver.class, "(objectClass=*)");
    }

    public <T> T service(Class<T> type) {
        return service(type, "(objectClass=*)");
    }

    /** Waits for a service that matches the filter. */
    public <T> T service(Class<T> type, String filter) {
        try {
            Filter full = context().createFilter("(&(objectClass=" + type.getName() + ")" + filter + ")");
            ServiceTracker<T, T> tracker = new ServiceTracker<>(context(), full, null);
            tracker.open(true);
            return requireNonNull(tracker.waitForService(PATIENCE.toMillis()), () -> "no service matches " + full);
        } catch (InvalidSyntaxException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns the services that match the filter now. */
    public List<ServiceReference<?>> references(Class<?> type, String filter) throws InvalidSyntaxException {
        ServiceReference<?>[] found = context().getAllServiceReferences(type.getName(), filter);
        return found == null ? List.of() : List.of(found);
    }

    @Override
    public void close() throws BundleException {
        framework.stop();
        try {
            if (framework.waitForStop(PATIENCE.toMillis()).getType() == FrameworkEvent.WAIT_TIMEDOUT) {
                throw new BundleException("the framework did not stop");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
