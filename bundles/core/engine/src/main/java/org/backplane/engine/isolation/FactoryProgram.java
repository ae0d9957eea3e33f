package org.backplane.engine.isolation;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.BackendStatus;
import org.backplane.engine.load.PrivateCopies;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Workers;
import org.backplane.spi.NativeLoader;
import org.backplane.worker.WorkerProgram;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Workers.Factory} within a worker. */
public final class FactoryProgram implements WorkerProgram {
    record Request(String system, String factory, Object request, ParentEngine parent) {}

    private static final class Host implements Workers.Host {
        private final WorkerLibraries libraries;
        private final ParentEngine parent;
        private final PrivateCopies copies;
        private final Map<String, Optional<BackendStatus>> outcomes = new ConcurrentHashMap<>();

        Host(WorkerLibraries libraries, ParentEngine parent) {
            this.libraries = libraries;
            this.parent = parent;
            this.copies = PrivateCopies.unprobed(libraries.system, libraries.loader, libraries.ownFolder);
        }

        @Override
        public NativeLoader loader() {
            return libraries.loader;
        }

        @Override
        public LibraryCopy copyOf(Path file) {
            return copies.of(file);
        }

        /** The first answer holds for this process, which cannot take another release of what it has opened. */
        @Override
        public Optional<BackendStatus> awaitBackend(String name) {
            return outcomes.computeIfAbsent(
                    name,
                    _ -> parent.awaitBackend(name).map(outcome -> {
                        outcome.steps().forEach(libraries::open);
                        return outcome.status();
                    }));
        }
    }

    private @Nullable Object service;

    /** For the worker, which makes it by reflection. */
    public FactoryProgram() {}

    @Override
    public Object start(Object given, Context context) throws ReflectiveOperationException {
        Request request = (Request) given;
        Workers.Factory<?> factory = Class.forName(request.factory(), true, context.classLoader())
                .asSubclass(Workers.Factory.class)
                .getConstructor()
                .newInstance();
        service = factory.create(
                request.request(), new Host(new WorkerLibraries(request.system(), context), request.parent()));
        return true;
    }

    @Override
    public Object service(Class<?> type) {
        return requireNonNull(service);
    }

    /** What it has made ends with the process. */
    @Override
    public void close() {}
}
