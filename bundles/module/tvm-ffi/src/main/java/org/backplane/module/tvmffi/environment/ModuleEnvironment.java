package org.backplane.module.tvmffi.environment;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.backplane.api.BackendStatus;
import org.backplane.module.ModuleLoader;
import org.backplane.runtime.LibraryCopies;
import org.backplane.spi.NativeLoader;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;

/**
 * What modules get from the container, or from the worker that they are in.
 *
 * @param services empty in a worker
 * @param backends waits for the outcome of a backend, if there is one
 * @param latestSettings those of the backend's latest load
 */
public record ModuleEnvironment(
        Optional<BundleServices> services,
        Function<String, Optional<BackendStatus>> backends,
        NativeLoader loader,
        LibraryCopies copies,
        Supplier<Duration> drainLimit,
        Supplier<ModuleSettings> latestSettings) {
    public ModuleSettings settings() {
        return latestSettings.get();
    }

    public BundleContext context() {
        return services.orElseThrow().context();
    }

    public Optional<BackendStatus> awaitBackend(String name) {
        return backends.apply(name);
    }

    /** Uses the best-ranked service of a type. */
    public <S> void withService(Class<S> type, Consumer<S> action) {
        services.orElseThrow().withService(type, action);
    }

    /** Returns the file of a library that the process has loaded under a soname. */
    public Optional<Path> loaded(String soname) {
        return loader.attach(soname).map(library -> {
            try (library) {
                return library.path();
            }
        });
    }

    /** Returns the best-ranked loader of a kind. */
    public Optional<ServiceReference<ModuleLoader>> loaderOf(String kind) {
        return services.isEmpty() ? Optional.empty() : services.get().loaderOf(kind);
    }
}
