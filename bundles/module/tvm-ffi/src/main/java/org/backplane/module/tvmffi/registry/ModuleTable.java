package org.backplane.module.tvmffi.registry;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleStatus;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.library.ContextSymbols;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Log;
import org.backplane.runtime.Swap;
import org.backplane.spi.Hold;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.PrototypeServiceFactory;
import org.osgi.framework.ServiceRegistration;

/** Every loaded module, and the service of each that has a name. Libraries are probed side by side, under no lock. */
public final class ModuleTable {
    private static final int LONGEST_NAME = 200;
    private static final String STOPPED = "the backend modules was stopped or disabled";

    /** Gives each consumer a handle of its own, so that what it has bound ends when it releases the service. */
    private record Handles(NamedModule module) implements PrototypeServiceFactory<KernelModule> {
        @Override
        public KernelModule getService(Bundle consumer, ServiceRegistration<KernelModule> registration) {
            return new ModuleHandle.Following(module);
        }

        @Override
        public void ungetService(Bundle consumer, ServiceRegistration<KernelModule> registration, KernelModule handle) {
            handle.close();
        }
    }

    private record Entry(NamedModule module, CompletableFuture<ServiceRegistration<KernelModule>> service) {}

    private final ModuleEnvironment environment;
    private final ModulePlacement placement;
    private final Map<String, Entry> named = new ConcurrentSkipListMap<>();
    private final Set<ModuleGeneration> generations = ConcurrentHashMap.newKeySet();
    private @Nullable ContextSymbols symbols;
    private @Nullable CallStatistics statistics;
    private boolean closed;

    public ModuleTable(ModuleEnvironment environment, ModulePlacement placement) {
        this.placement = placement;
        this.environment = environment;
    }

    /** Returns the context symbols, which are made with their engine when the first module needs them. */
    public synchronized ContextSymbols symbols() {
        requireOpen();
        if (symbols == null) {
            symbols = new ContextSymbols(new Engine(environment, FunctionHandle::new));
        }
        return symbols;
    }

    public Engine engine() {
        return symbols().engine();
    }

    /** Has the calls through every name recorded, or with null no longer. */
    public synchronized void recordWith(@Nullable CallStatistics next) {
        statistics = next;
        named.values().forEach(entry -> entry.module().recordWith(next));
    }

    private void requireOpen() {
        if (closed) {
            throw new BackendRetiredException(STOPPED);
        }
    }

    static void checkName(String name) {
        if (name.isBlank() || name.length() > LONGEST_NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "a module's name has 1 to " + LONGEST_NAME + " characters, and no control characters");
        }
    }

    public ModuleStatus load(String name, String source, Optional<Path> path, Supplier<LibraryCopy> copy) {
        checkName(name);
        try {
            ModuleSwap swap = new ModuleSwap(name, source, path, copy, null);
            swap.run();
            NamedModule module = requireNonNull(swap.entry).module();
            move(module); // The setting may have changed during the load.
            return module.status();
        } catch (BackendUnavailableException e) {
            find(name).ifPresent(module -> module.refused(e.findings()));
            throw e;
        }
    }

    /** Swaps each module that is not where {@code backplane.isolate} wants it to the same library in the right place. */
    public void moveMisplaced() {
        named.values().forEach(entry -> move(entry.module()));
    }

    private void move(NamedModule module) {
        ModuleGeneration old = module.serving().orElse(null);
        if (old == null || !placement.isMisplaced(module.name(), old)) {
            return;
        }
        Supplier<LibraryCopy> copy = () -> {
            try (Hold<?> _ = old.lifecycle().root().hold()) {
                return environment.copies().of(old.file());
            }
        };
        try {
            new ModuleSwap(module.name(), old.source(), module.path(), copy, old).run();
        } catch (BackendUnavailableException e) {
            module.refused(e.findings());
            Log.warn(String.valueOf(
                    new BackendUnavailableException("the module " + module.name() + " stays where it is", e.findings())
                            .getMessage()));
        } catch (BackendRetiredException | IllegalStateException _) {
            // The module was swapped or unloaded meanwhile.
        }
    }

    /** A module's steps of a swap. The first load of a name is a swap with no old generation. */
    private final class ModuleSwap implements Swap<ModuleGeneration> {
        private final String name;
        private final String source;
        private final Optional<Path> path;
        private final Supplier<LibraryCopy> copy;
        private final @Nullable ModuleGeneration moved;
        private @Nullable Entry entry;

        /** With {@code moved}, the swap replaces that generation or none. */
        ModuleSwap(
                String name,
                String source,
                Optional<Path> path,
                Supplier<LibraryCopy> copy,
                @Nullable ModuleGeneration moved) {
            this.moved = moved;
            this.name = name;
            this.source = source;
            this.path = path;
            this.copy = copy;
        }

        @Override
        public ModuleGeneration load() {
            return track(placement.load(symbols(), name, source, copy));
        }

        @Override
        public Optional<ModuleGeneration> publish(ModuleGeneration next) {
            synchronized (ModuleTable.this) {
                requireOpen();
                entry = named.get(name);
                if (moved != null && !find(name).flatMap(NamedModule::serving).equals(Optional.of(moved))) {
                    throw new BackendRetiredException("the module " + name + " has changed while it was moved");
                }
                if (entry != null) {
                    return Optional.of(entry.module().switchTo(path, next));
                }
                entry = new Entry(new NamedModule(name, path, next, statistics), new CompletableFuture<>());
                named.put(name, entry);
                return Optional.empty();
            }
        }

        @Override
        public void announce(ModuleGeneration next, Optional<ModuleGeneration> old) {
            if (old.isEmpty()) {
                register(requireNonNull(entry));
            }
        }
    }

    private void register(Entry entry) {
        String name = entry.module().name();
        try {
            entry.service()
                    .complete(environment
                            .context()
                            .registerService(
                                    KernelModule.class,
                                    new Handles(entry.module()),
                                    FrameworkUtil.asDictionary(Map.of(KernelModule.NAME, name))));
        } catch (RuntimeException e) {
            unload(name, STOPPED);
            throw e;
        }
    }

    /** Loads a library with no name. */
    public KernelModule open(Path file) {
        return anonymous(placement.load(
                symbols(), "", file.toString(), () -> environment.copies().of(file)));
    }

    public KernelModule parse(byte[] libraryBin) {
        return anonymous(placement.parse(symbols(), libraryBin));
    }

    /** Returns the only handle of a module that has no name. */
    private KernelModule anonymous(ModuleGeneration generation) {
        try {
            return new ModuleHandle.Pinned(track(generation));
        } finally {
            generation.lifecycle().supersede();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private ModuleGeneration track(ModuleGeneration generation) {
        generations.add(generation);
        generation.lifecycle().ended().thenRun(() -> generations.remove(generation));
        return generation;
    }

    public Optional<NamedModule> find(String name) {
        return Optional.ofNullable(named.get(name)).map(Entry::module);
    }

    public IllegalArgumentException unknown(String name) {
        return new IllegalArgumentException("there is no module '" + name + "'"
                + UserText.suggestion(name, named.keySet())
                        .orElse("; module:list shows them, and module:load loads one"));
    }

    public List<ModuleStatus> list() {
        return named.values().stream().map(entry -> entry.module().status()).toList();
    }

    /** Returns nothing if there was no such module. */
    public Optional<ModuleStatus> unload(String name, String reason) {
        Entry entry;
        synchronized (this) {
            entry = named.remove(name);
        }
        if (entry == null) {
            return Optional.empty();
        }
        // First, so that consumers can still call it while they are deactivated.
        withdraw(entry);
        entry.module().end(reason).lifecycle().awaitUnlessHeld();
        return Optional.of(entry.module().status());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It fails only if the framework has unregistered it already.
    private static void withdraw(Entry entry) {
        entry.service().thenAccept(ServiceRegistration::unregister);
    }

    /** Ends every module, after the calls through its name. */
    public void close() {
        Engine made;
        synchronized (this) {
            closed = true;
            made = symbols == null ? null : symbols.engine();
        }
        for (Entry entry : named.values()) {
            withdraw(entry);
            entry.module().end(STOPPED);
        }
        named.clear();
        List<ModuleGeneration> left = List.copyOf(generations);
        for (ModuleGeneration generation : left) {
            generation.retire(STOPPED);
        }
        if (made != null) {
            try (var _ = made.runtimeOwner.root().hold()) {
                made.runtimeOwner.root().retire(STOPPED);
                made.deferredReleases.sweep();
                left.forEach(generation -> generation.lifecycle().awaitUnlessHeld());
                made.withdraw();
            }
        }
    }
}
