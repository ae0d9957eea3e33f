package org.backplane.engine.generation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.platform.LoadedFile;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.CoreContext;
import org.backplane.runtime.Destination;
import org.backplane.runtime.GeneratedClass;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.Linkage;
import org.backplane.runtime.Route;
import org.backplane.runtime.Workers;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The context that a provider fills in. The same one serves in this JVM, in the probe's and in a worker. */
public final class GenerationBuilder implements BackendContext, CoreContext {
    private final GenerationResources resources;
    private final NativeLoader loader;
    private final Map<Class<?>, Object> implementations = new HashMap<>();
    private final SortedMap<String, Boolean> symbols = new TreeMap<>();
    private final Set<String> features = new HashSet<>();
    private final List<Runnable> checks = new ArrayList<>();
    private final List<Finding> warnings = new ArrayList<>();
    private final Map<String, Optional<String>> settingsRead = new HashMap<>();
    private @Nullable LibraryVersion version;
    private final Declaration declaration;
    private final Map<String, BackendService> needs;
    private final BackendEnvironment environment;
    private volatile boolean opened;

    public GenerationBuilder(
            Declaration declaration,
            Map<String, BackendService> needs,
            NativeLoader loader,
            GenerationResources resources,
            BackendEnvironment environment) {
        this.environment = environment;
        this.declaration = declaration;
        this.needs = needs;
        this.loader = loader;
        this.resources = resources;
    }

    public void open(BackendProvider provider) throws Exception {
        try {
            provider.open(this);
        } finally {
            opened = true;
        }
        for (Class<?> contract : declaration.contracts()) {
            if (!implementations.containsKey(contract)) {
                throw new BackplaneException("it declares " + contract.getName() + ", and open() did not provide it");
            }
        }
    }

    /** Returns whether the provider has read nothing that it would have read otherwise from these settings. */
    public boolean agreesWith(Settings other) {
        return settingsRead.entrySet().stream()
                .allMatch(read -> other.text(read.getKey()).equals(read.getValue()));
    }

    /** Returns why the files that the provider has opened itself cannot be unloaded. */
    public List<Finding> warnings() {
        return warnings;
    }

    public void runChecks() {
        checks.forEach(Runnable::run);
    }

    public Map<Class<?>, Object> implementations() {
        return implementations;
    }

    /** Returns what the provider has filled in. */
    public GenerationInfo info(LibraryVersion defaultVersion, List<Finding> allWarnings) {
        return new GenerationInfo(
                declaration.name(),
                requireNonNullElse(version, defaultVersion),
                resources.main().map(NativeLibrary::path).map(CopyOrigin::pathOf),
                Set.copyOf(features),
                symbols,
                List.copyOf(allWarnings));
    }

    /** Returns the backend as a dependent sees it in the probe, where nothing is ever swapped. */
    public BackendService asService() {
        record Unguarded(
                String name, LibraryVersion version, Optional<Path> path, Set<String> features, GenerationBuilder built)
                implements BackendService {
            @Override
            public boolean supports(String function) {
                return built.symbols.getOrDefault(function, false);
            }

            @Override
            public <T> T implementation(Class<T> contract) {
                return contract.cast(requireNonNull(built.implementations.get(contract), contract.getName()));
            }
        }
        GenerationInfo info = info(new LibraryVersion("0"), List.of());
        return new Unguarded(info.name(), info.version(), info.path(), info.features(), this);
    }

    private Declaration running() {
        if (opened) {
            throw new IllegalStateException("open() has returned: only own() may be used from now on");
        }
        return declaration;
    }

    private NativeLibrary main() {
        String name = running().name();
        return resources
                .main()
                .orElseThrow(() -> new IllegalStateException(name + " declares no library: add withLibrary"));
    }

    @Override
    public <T> T bind(Class<T> binding) {
        return bind(binding, main());
    }

    @Override
    public <T> T bind(Class<T> binding, NativeLibrary library) {
        boolean isMain = library.equals(main());
        Linkage linkage = new Linkage(library, resources.upcalls());
        T bound = GeneratedClass.BINDING.create(binding, linkage);
        linkage.symbols().forEach((symbol, present) -> symbols.merge(symbol, present, Boolean::logicalOr));
        if (isMain && version == null) {
            version = linkage.version().orElse(null);
        }
        return bound;
    }

    @Override
    public NativeLibrary openBeside(String fileName) {
        Path main = main().path();
        Path file = main.resolveSibling(fileName);
        if (!Files.exists(file)) {
            throw new BackendUnavailableException(
                    Finding.Code.MISSING_DEPENDENCY,
                    main + " needs " + fileName + ", which is not beside it",
                    "install it again, or set " + Settings.libraryKey(declaration.name()) + " to a complete folder");
        }
        // The library may open it by its bare name, and would then get an earlier generation's copy.
        Optional<Finding> conflict =
                LoadedFile.under(fileName, loader).flatMap(loaded -> loaded.conflictWith(file, main));
        if (conflict.isPresent()) {
            throw new BackendUnavailableException(declaration.name(), List.of(conflict.get()));
        }
        warnings.addAll(environment.admit().apply(file));
        return resources.add(loader.open(file));
    }

    @Override
    public BackendService dependency(String name) {
        BackendService service = running().needs().contains(name) ? needs.get(name) : null;
        if (service == null) {
            throw new IllegalArgumentException(name + " is not among the declared needs: add it to withNeeds");
        }
        return service;
    }

    @Override
    public <T> T self(Class<T> contract) {
        requireDeclared(contract);
        return contract.cast(environment.self().apply(contract).orElseGet(() -> thisGeneration(contract)));
    }

    private Object thisGeneration(Class<?> contract) {
        return GeneratedClass.FORWARDER.create(contract, new Route() {
            @Override
            public Destination await() {
                return new Destination(resources.gate(), requireNonNull(implementations.get(contract)));
            }
        });
    }

    @Override
    public Optional<String> setting(String key) {
        return settingsRead.computeIfAbsent("backplane." + running().name() + "." + key, environment.settings()::text);
    }

    @Override
    public Path cacheFolder() {
        return environment.cache().folderForLibraries("backend-" + running().name());
    }

    @Override
    public LibraryCopies copies() {
        running();
        return environment.copies().orElseThrow(() -> new IllegalStateException("the probe makes no copies"));
    }

    @Override
    public Workers workers() {
        return environment.workers().orElseThrow(() -> new IllegalStateException("a child process starts no workers"));
    }

    @Override
    public boolean replaceWorker(String reason) {
        environment.replaceWorker().ifPresent(worker -> worker.accept(reason));
        return environment.replaceWorker().isPresent();
    }

    @Override
    public Supplier<Duration> drainLimit() {
        return environment.settings()::drain;
    }

    @Override
    public CallThreads threads(int limit, long stackBytes) {
        running();
        return resources.newThreads(limit, stackBytes);
    }

    @Override
    public void version(LibraryVersion version) {
        running();
        this.version = requireNonNull(version, "version");
    }

    @Override
    public void feature(String feature) {
        running();
        features.add(requireNonNull(feature, "feature"));
    }

    @Override
    public <T> void provide(Class<T> contract, T implementation) {
        requireDeclared(contract);
        implementations.put(contract, contract.cast(requireNonNull(implementation, "implementation")));
    }

    private void requireDeclared(Class<?> contract) {
        if (!running().contracts().contains(contract)) {
            throw new IllegalArgumentException(contract.getName() + " is not declared: add it to Declaration.of");
        }
    }

    @Override
    public void check(Runnable check) {
        running();
        checks.add(requireNonNull(check, "check"));
    }

    @Override
    public void onClose(AutoCloseable action) {
        running();
        resources.beforeUnload(requireNonNull(action, "action"));
    }

    @Override
    public <T extends AutoCloseable> T own(Class<T> type, Function<Owner, ? extends T> factory) {
        return resources.root().own(type, factory);
    }
}
