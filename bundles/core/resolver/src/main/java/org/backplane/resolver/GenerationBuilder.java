package org.backplane.resolver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.runtime.GeneratedClass;
import org.backplane.runtime.Linkage;
import org.backplane.spi.BackendContext;
import org.backplane.spi.CallThreads;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;

/** The context that a provider fills in, and the generation that comes of it. */
final class GenerationBuilder implements BackendContext {
    private final Resources resources;
    private final NativeLoader loader;
    private final Map<Class<?>, Object> implementations = new HashMap<>();
    private final SortedMap<String, Boolean> symbols = new TreeMap<>();
    private final Set<String> features = new HashSet<>();
    private final List<Runnable> checks = new ArrayList<>();
    private @Nullable LibraryVersion version;
    /** Null once {@code open} has returned. The backend may keep this context, and must not keep its needs with it. */
    private volatile @Nullable Load load;

    GenerationBuilder(Load load, NativeLoader loader, Resources resources) {
        this.load = load;
        this.loader = loader;
        this.resources = resources;
    }

    Generation build() throws Exception {
        Load running = running();
        Provider provider = running.provider();
        try {
            provider.service().open(this);
        } finally {
            load = null;
        }
        for (Class<?> contract : provider.declaration().contracts()) {
            if (!implementations.containsKey(contract)) {
                throw new BackplaneException("it declares " + contract.getName() + ", and open() did not provide it");
            }
        }
        checks.forEach(Runnable::run);
        Version bundle = provider.bundle().getVersion();
        LibraryVersion fallback =
                new LibraryVersion(bundle.getMajor() + "." + bundle.getMinor() + "." + bundle.getMicro());
        Offer offer = Offer.of(
                provider,
                requireNonNullElse(version, fallback),
                resources.main().map(NativeLibrary::path),
                features,
                symbols);
        return new Generation(running.id(), offer, implementations, resources);
    }

    private Load running() {
        Load running = load;
        if (running == null) {
            throw new IllegalStateException("open() has returned: only own() may be used from now on");
        }
        return running;
    }

    private NativeLibrary main() {
        String name = running().provider().name();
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
                    "install it again, or set "
                            + Settings.libraryKey(running().provider().name()) + " to a complete folder");
        }
        return resources.add(loader.open(file));
    }

    @Override
    public BackendService dependency(String name) {
        BackendService service = running().services().get(name);
        if (service == null) {
            throw new IllegalArgumentException(name + " is not among the declared needs: add it to withNeeds");
        }
        return service;
    }

    @Override
    public CallThreads threads(int limit, long stackBytes) {
        return resources.add(new WorkerThreads(running().provider().name(), limit, stackBytes));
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
        if (!running().provider().declaration().contracts().contains(contract)) {
            throw new IllegalArgumentException(contract.getName() + " is not declared: add it to Declaration.of");
        }
        implementations.put(contract, contract.cast(requireNonNull(implementation, "implementation")));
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
