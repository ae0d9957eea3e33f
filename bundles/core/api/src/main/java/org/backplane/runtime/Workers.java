package org.backplane.runtime;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.spi.NativeLoader;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/** Workers for a backend that has generations of its own, as modules do. It is thread-safe. */
@ProviderType
public interface Workers {
    /** Makes a service in a worker, once for each of its processes. It has a public constructor that takes nothing. */
    @ConsumerType
    interface Factory<T> {
        T create(Object request, Host host);
    }

    /** What the core offers within a worker. */
    @ProviderType
    interface Host {
        NativeLoader loader();

        /** Does as {@link LibraryCopies#of(Path)}. The copy is never probed, since the worker is as safe a place. */
        LibraryCopy copyOf(Path file);

        /** Waits for the outcome of one of the parent's backends, and opens its library here if it is available. */
        Optional<BackendStatus> awaitBackend(String name);
    }

    /** A service in a worker of its own. */
    @ProviderType
    interface Hosted<T> extends AutoCloseable {
        T service();

        /** Returns why the worker is not healthy. */
        List<Finding> findings();

        /** Returns whether a backend whose library it has opened has been swapped since. */
        boolean isOutdated();

        /** Ends the worker. */
        @Override
        void close();
    }

    /** What {@link #watch} has begun. */
    @ProviderType
    interface Watch extends AutoCloseable {
        @Override
        void close();
    }

    /** Returns whether {@code backplane.isolate} has a name, such as {@code nvrtc} or {@code module:ranker}. */
    boolean isolates(String name);

    /** Has an action run on a thread of its own after each change of that setting, and after each swap of a backend. */
    Watch watch(Runnable action);

    /**
     * Starts a worker with the classes of the factory's bundle.
     *
     * @param values the classes that cross and the service's signatures do not name, such as the request's
     * @param generation gets the worker's process id, and has its live objects
     * @throws BackendUnavailableException if the factory throws, or the worker does not start
     */
    <T> Hosted<T> start(
            String name,
            Class<T> service,
            Class<? extends Factory<T>> factory,
            Object request,
            List<Class<?>> values,
            GenerationLifecycle generation);
}
