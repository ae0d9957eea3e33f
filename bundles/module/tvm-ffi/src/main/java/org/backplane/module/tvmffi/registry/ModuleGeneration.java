package org.backplane.module.tvmffi.registry;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.module.ClassInfo;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.ObjectOwner;
import org.backplane.module.tvmffi.call.ReflectedClass;
import org.backplane.module.tvmffi.library.ContextSymbols;
import org.backplane.module.tvmffi.library.KernelLibrary;
import org.backplane.runtime.GenerationLifecycle;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Swap;
import org.backplane.runtime.Threads;
import org.backplane.runtime.Workers;
import org.jspecify.annotations.Nullable;

/** One load of a module: its library and its import tree. It is thread-safe. */
public final class ModuleGeneration implements Swap.Generation {
    static final String BYTES = "the given bytes";

    private final String source;
    private final GenerationLifecycle lifecycle;
    private final ObjectOwner owner;
    private final ImportTree tree;

    /** The tree, unless the library is in a worker. */
    private volatile ModuleCode code;

    private volatile @Nullable LibraryCopy copy;
    private volatile @Nullable KernelLibrary library;

    private List<ModulePart> parts = List.of();
    private List<FunctionInfo> functions = List.of();
    private List<ClassInfo> classes = List.of();

    private ModuleGeneration(ContextSymbols symbols, String name, String subject, String source) {
        Engine engine = symbols.engine();
        engine.runtimeOwner.root().enter(); // From before a probe, since the backend may stop during one.
        this.source = source;
        this.lifecycle =
                new GenerationLifecycle(subject, engine.environment.drainLimit(), new GenerationLifecycle.Contents() {
                    @Override
                    public void drained() {
                        engine.deferredReleases.sweep();
                    }

                    @Override
                    public BooleanSupplier release() {
                        return unload() ? () -> true : () -> false;
                    }
                });
        this.owner = new ObjectOwner(engine, lifecycle.root(), ObjectOwner.Kind.LIBRARY);
        this.tree = new ImportTree(owner, symbols, name, source);
        this.code = tree;
    }

    private static String subjectOf(String name, String source) {
        return name.isEmpty() ? "the module from " + source : "the module " + name;
    }

    /** Loads a library. The name is empty for a module that has none. */
    public static ModuleGeneration of(
            ContextSymbols symbols, String name, String source, Supplier<LibraryCopy> copier) {
        Engine engine = symbols.engine();
        // A copy is inspected as it is made, and what it needs must be loaded by then if it ever will be.
        engine.findRuntime();
        LibraryCopy copy = copier.get();
        ModuleGeneration generation;
        KernelLibrary library;
        try {
            generation = new ModuleGeneration(symbols, name, subjectOf(name, source), source);
            library = generation.open(copy);
        } catch (RuntimeException | Error e) {
            copy.close();
            throw e;
        }
        return generation.fill(() -> {
            if (!library.staysLoaded()) {
                library.code().values().stream()
                        .findAny()
                        .ifPresent(address -> engine.deleterOwners.add(address, generation.owner));
            }
            generation.tree.load(library);
            generation.classes = library.classNames().stream()
                    .flatMap(key -> engine.runtime(source).types().find(key).stream())
                    .map(ReflectedClass::info)
                    .toList();
        });
    }

    public static ModuleGeneration of(ContextSymbols symbols, byte[] libraryBin) {
        ModuleGeneration generation = new ModuleGeneration(symbols, "", "a parsed module", BYTES);
        return generation.fill(() -> generation.tree.load(MemorySegment.ofArray(libraryBin)));
    }

    /** Loads a library in a worker, or with no copy a {@code library_bin}. It takes the copy over. */
    static ModuleGeneration inWorker(
            ContextSymbols symbols,
            Workers workers,
            String name,
            String source,
            Optional<LibraryCopy> copy,
            byte[] libraryBin) {
        ModuleGeneration generation = new ModuleGeneration(symbols, name, subjectOf(name, source), source);
        generation.copy = copy.orElse(null);
        RemoteModule.Request request = new RemoteModule.Request(
                name,
                source,
                copy.map(LibraryCopy::path),
                libraryBin,
                symbols.engine().environment.settings());
        return generation.fill(() -> {
            IsolatedCode isolated = new IsolatedCode(
                    generation.owner,
                    workers.start(
                            "module:" + (name.isEmpty() ? source : name),
                            RemoteModule.class,
                            ModuleInWorker.class,
                            request,
                            RemoteModule.VALUES,
                            generation.lifecycle));
            generation.code = isolated;
            generation.classes = isolated.classes();
        });
    }

    private KernelLibrary open(LibraryCopy made) {
        try {
            KernelLibrary opened = new KernelLibrary(owner.engine(), made, source);
            copy = made;
            library = opened;
            return opened;
        } catch (RuntimeException | Error e) {
            lifecycle.supersede();
            throw e;
        }
    }

    private ModuleGeneration fill(Runnable load) {
        try {
            load.run();
            parts = code.describe();
            functions = parts.getFirst().functions().stream()
                    .map(name -> code.find(name, false).orElseThrow().info())
                    .toList();
            return this;
        } catch (RuntimeException | Error e) {
            lifecycle.supersede();
            lifecycle.awaitUnlessHeld();
            if (e instanceof BackplaneException && !(e instanceof BackendUnavailableException)) {
                throw new BackendUnavailableException(
                        Finding.Code.CHECK_FAILED,
                        "cannot load " + source + ": " + e.getMessage(),
                        "correct that, and build the module again");
            }
            throw e;
        }
    }

    String source() {
        return source;
    }

    @Override
    public GenerationLifecycle lifecycle() {
        return lifecycle;
    }

    ObjectOwner owner() {
        return owner;
    }

    /** Use it only while this generation is held. */
    ModuleCode code() {
        return code;
    }

    /** Returns its private copy, which lasts while this generation is held. */
    Path file() {
        return requireNonNull(copy, "a module that has a name has a file").path();
    }

    List<ModulePart> parts() {
        return parts;
    }

    List<FunctionInfo> functions() {
        return functions;
    }

    List<ClassInfo> classes() {
        return classes;
    }

    List<Finding> warnings() {
        KernelLibrary loaded = library;
        if (code instanceof IsolatedCode isolated) {
            return isolated.findings();
        }
        return loaded == null ? List.of() : loaded.warnings();
    }

    /** Waits for the calls through its name, and then closes its objects. */
    void retire(String reason) {
        lifecycle.supersede();
        Threads.await(lifecycle.callsEnded());
        owner.root().retire(reason);
    }

    /** Returns whether the library is still mapped. */
    private boolean unload() {
        KernelLibrary loaded = library;
        boolean mapped;
        try {
            owner.engine().queuedWork.await(owner);
            owner.engine().deleterOwners.remove(owner);
            // Code that stays may still use what it has looked up.
            if (loaded == null || !loaded.staysLoaded()) {
                code.close();
            }
            if (loaded != null) {
                loaded.close();
            } else if (copy != null) {
                copy.close();
            }
        } finally {
            mapped = loaded != null && loaded.isMapped();
            if (mapped) {
                owner.engine().keepPointers();
            }
            owner.engine().runtimeOwner.root().exit();
        }
        return mapped;
    }
}
