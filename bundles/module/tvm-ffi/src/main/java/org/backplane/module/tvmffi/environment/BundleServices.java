package org.backplane.module.tvmffi.environment;

import java.time.Duration;
import java.util.Collections;
import java.util.Optional;
import java.util.function.Consumer;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackplaneException;
import org.backplane.module.ModuleLoader;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.util.tracker.ServiceTracker;

/** The framework's services that modules use. A worker has no framework, and never loads this class. */
public record BundleServices(BundleContext context) {
    private static final Duration RESOLVER_START = Duration.ofSeconds(30);

    /** Waits for the outcome of a backend, if there is one. The resolver starts backends before it is a service. */
    public Optional<BackendStatus> awaitBackend(String name) {
        ServiceTracker<BackendResolver, BackendResolver> tracker =
                new ServiceTracker<>(context, BackendResolver.class, null);
        tracker.open();
        try {
            return Optional.ofNullable(tracker.waitForService(RESOLVER_START.toMillis()))
                    .filter(resolver -> resolver.backends().stream()
                            .anyMatch(each -> each.name().equals(name)))
                    .map(resolver -> resolver.awaitBackend(name));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException("interrupted while waiting for the backend " + name, e);
        } finally {
            tracker.close();
        }
    }

    /** Uses the best-ranked service of a type. */
    <S> void withService(Class<S> type, Consumer<S> action) {
        ServiceReference<S> reference = context.getServiceReference(type);
        S service = reference == null ? null : context.getService(reference);
        if (service == null) {
            throw new BackplaneException("no service " + type.getName() + " is registered: start its bundle");
        }
        try {
            action.accept(service);
        } finally {
            context.ungetService(reference);
        }
    }

    /** Returns the best-ranked loader of a kind. Kinds come from files, so they are compared and never put in a filter. */
    Optional<ServiceReference<ModuleLoader>> loaderOf(String kind) {
        try {
            return context.getServiceReferences(ModuleLoader.class, null).stream()
                    .filter(reference -> kind.equals(reference.getProperty(ModuleLoader.KIND)))
                    .min(Collections.reverseOrder());
        } catch (InvalidSyntaxException noFilterWasGiven) {
            throw new IllegalStateException(noFilterWasGiven);
        }
    }
}
