package org.backplane.module.tvmffi;

import java.time.Duration;
import java.util.Collections;
import java.util.Optional;
import java.util.function.Supplier;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackplaneException;
import org.backplane.module.ModuleLoader;
import org.backplane.runtime.LibraryCopies;
import org.backplane.spi.NativeLoader;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.util.tracker.ServiceTracker;

/**
 * What modules get from the container.
 *
 * @param threads how many tasks a parallel loop is split into, unless the kernel says
 */
record Host(
        BundleContext context, NativeLoader loader, LibraryCopies copies, Supplier<Duration> drainLimit, int threads) {
    private static final Duration RESOLVER_START = Duration.ofSeconds(30);

    /** Waits for the outcome of the backend {@code tvm-ffi}. The resolver starts backends before it is a service. */
    Optional<BackendStatus> awaitRuntime() {
        ServiceTracker<BackendResolver, BackendResolver> tracker =
                new ServiceTracker<>(context, BackendResolver.class, null);
        tracker.open();
        try {
            return Optional.ofNullable(tracker.waitForService(RESOLVER_START.toMillis()))
                    .filter(resolver -> resolver.backends().stream()
                            .anyMatch(each -> each.name().equals(RuntimeProvider.NAME)))
                    .map(resolver -> resolver.awaitBackend(RuntimeProvider.NAME));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException("interrupted while waiting for the TVM-FFI runtime", e);
        } finally {
            tracker.close();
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
