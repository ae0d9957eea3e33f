package org.backplane.engine.isolation;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.generation.BackendEnvironment;
import org.backplane.engine.generation.Failures;
import org.backplane.engine.generation.GenerationBuilder;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.platform.ProcessMonitor;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Threads;
import org.backplane.spi.BackendProvider;
import org.backplane.worker.WorkerProgram;
import org.jspecify.annotations.Nullable;

/** One generation of a backend within a worker, on its own copies of the backends that it needs and the worker lacks. */
public final class BackendProgram implements WorkerProgram {
    /** The backends of all this worker's programs, by name. */
    private static final Map<String, BackendService> LOADED = new ConcurrentHashMap<>();

    /**
     * What to load.
     *
     * @param steps the backends that the last one needs, in the order to load them, and then that one
     * @param version what stands for the version of a backend that reports none
     */
    record Request(String system, List<LoadStep> steps, LibraryVersion version, ParentEngine parent) {}

    private record Loaded(GenerationBuilder builder, GenerationResources resources) {}

    private @Nullable Loaded own;

    /** For the worker, which makes it by reflection. */
    public BackendProgram() {}

    @Override
    public Object start(Object given, Context context) throws ReflectiveOperationException {
        Request request = (Request) given;
        WorkerLibraries libraries = new WorkerLibraries(request.system(), context);
        LoadStep last = request.steps().getLast();
        try {
            for (LoadStep need : request.steps().subList(0, request.steps().size() - 1)) {
                if (!LOADED.containsKey(need.name())) {
                    load(need, request, libraries, context);
                }
            }
            ProcessMonitor process = libraries.system.monitorProcess();
            process.remember();
            own = load(last, request, libraries, context);
            own.builder().runChecks();
            // A worker is a JVM too, and would die of that at random.
            Optional<Finding> taken = own.resources().main().flatMap(main -> process.takenHandlers(main.path()));
            if (taken.isPresent()) {
                throw new BackendUnavailableException(last.name(), List.of(taken.get()));
            }
            return own.builder().info(request.version(), List.of());
        } catch (Exception | LinkageError | AssertionError e) {
            throw new BackendUnavailableException(last.name(), Failures.findingsOf(e, last.name() + " in its worker"));
        }
    }

    private static Loaded load(LoadStep step, Request request, WorkerLibraries libraries, Context context)
            throws Exception {
        GenerationResources resources = libraries.open(step);
        BackendProvider provider = Class.forName(step.provider(), true, context.classLoader())
                .asSubclass(BackendProvider.class)
                .getConstructor()
                .newInstance();
        Settings settings = new Settings(key -> request.parent().setting(key).orElse(null), System::getenv);
        BackendEnvironment environment = new BackendEnvironment(
                settings,
                new CacheFolder(settings, libraries.system),
                _ -> Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                libraries::admit,
                Optional.of(context::spoil));
        GenerationBuilder builder =
                new GenerationBuilder(provider.declare(), LOADED, libraries.loader, resources, environment);
        builder.open(provider);
        LOADED.put(step.name(), builder.asService());
        return new Loaded(builder, resources);
    }

    @Override
    public Object service(Class<?> type) {
        return requireNonNull(requireNonNull(own).builder().implementations().get(type));
    }

    @Override
    public void close() {
        GenerationResources resources = requireNonNull(own).resources();
        resources.discard("its generation has ended");
        Threads.await(resources.lifecycle().ended());
    }
}
