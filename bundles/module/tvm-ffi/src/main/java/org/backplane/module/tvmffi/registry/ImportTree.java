package org.backplane.module.tvmffi.registry;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.ModuleLoader;
import org.backplane.module.ModulePart;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.LibraryBin;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.abi.ReferenceCounts;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.ObjectOwner;
import org.backplane.module.tvmffi.library.ContextSymbols;
import org.backplane.module.tvmffi.library.JavaPart;
import org.backplane.module.tvmffi.library.KernelLibrary;
import org.backplane.module.tvmffi.library.LibraryPart;
import org.backplane.module.tvmffi.library.LoadedPart;
import org.backplane.module.tvmffi.library.RuntimePart;
import org.backplane.module.tvmffi.library.TvmRuntime;
import org.backplane.module.tvmffi.model.Model;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;

/** The modules of one generation, and who imports whom. It is filled once, and is thread-safe from then on. */
final class ImportTree implements ModuleCode {
    private static final String LOADER_PREFIX = "ffi.Module.load_from_bytes.";

    private final ObjectOwner owner;
    private final Engine engine;
    private final ContextSymbols symbols;
    private final String moduleName;
    private final String source;
    private final List<LoadedPart> parts = new ArrayList<>();
    private final List<List<Integer>> imports = new ArrayList<>();
    /** The global functions that the library has looked up. It keeps them as borrowed pointers. */
    private final Map<String, Long> globals = new HashMap<>();

    private long context;
    /** The runtime's own tree, where that has loaded the library. */
    private @Nullable RuntimePart delegate;

    private @Nullable Model model;
    /** The names that the delegate must not be asked for. */
    private Set<String> variables = Set.of();

    /** {@code moduleName} is empty for a module that has no name. */
    ImportTree(ObjectOwner owner, ContextSymbols symbols, String moduleName, String source) {
        this.moduleName = moduleName;
        this.owner = owner;
        this.symbols = symbols;
        this.engine = owner.engine();
        this.source = source;
    }

    void load(MemorySegment libraryBin) {
        List<LibraryBin.Entry> entries = parse(libraryBin);
        if (entries.stream().anyMatch(LibraryBin.Entry::isLibrary)) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_A_LIBRARY,
                    source + " has the module " + LibraryBin.LIBRARY + ", which stands for the library that embeds it",
                    "load that library's file instead");
        }
        entries.forEach(entry -> add(entry, load(entry)));
    }

    void load(KernelLibrary library) {
        List<LibraryBin.Entry> entries = library.libraryBin()
                .map(this::parse)
                .orElse(List.of(new LibraryBin.Entry(LibraryBin.LIBRARY, MemorySegment.NULL, List.of())));
        // The runtime must link the tree if one of its own modules has imports, or the library calls its look-up.
        boolean delegated = library.looksUpDirectly()
                || entries.stream()
                        .anyMatch(entry -> !entry.isLibrary()
                                && (!entry.imports().isEmpty() || entry.kind().equals(TvmRuntime.MODEL_KIND))
                                && engine.environment.loaderOf(entry.kind()).isEmpty());
        library.fill(symbols.all(delegated));
        if (delegated) {
            delegate(library, entries);
            return;
        }
        for (LibraryBin.Entry entry : entries) {
            add(entry, entry.isLibrary() ? new LibraryPart(owner, library) : load(entry));
            if (entry.isLibrary()) {
                context = symbols.openContext(name -> lookUp(entry.imports(), name));
                library.fill(Map.of(Abi.FUNCTION_PREFIX + Abi.LIBRARY_CONTEXT, context));
            }
        }
    }

    private void delegate(KernelLibrary library, List<LibraryBin.Entry> entries) {
        for (LibraryBin.Entry entry : entries) {
            if (!entry.isLibrary()) {
                ReferenceCounts.release(runtimeLoader(entry.kind(), true).self());
            }
        }
        FfiRuntime runtime = engine.runtime(source);
        RuntimePart root = RuntimePart.load(
                owner,
                runtime,
                runtime.builtIn("ffi.ModuleLoadFromFile"),
                entries.getFirst().kind(),
                library.pathForRuntime());
        delegate = root;
        variables = library.variables();
        boolean onGpu = entries.stream().anyMatch(entry -> entry.kind().equals(TvmRuntime.CUDA_KIND));
        // The runtime has written TVM's own context symbols, whose pools know nothing of the settings or of streams.
        library.fill(symbols.all(true));
        for (LibraryBin.Entry entry : entries) {
            LoadedPart part;
            if (entry.isLibrary()) {
                part = new LibraryPart(owner, library);
            } else if (parts.isEmpty() && entry.kind().equals(TvmRuntime.MODEL_KIND)) {
                part = model = startModel(root, library, onGpu ? TensorDevice.cuda(0) : TensorDevice.CPU);
            } else {
                part = root.share(entry.kind(), !parts.isEmpty());
            }
            add(entry, part);
        }
    }

    private Model startModel(RuntimePart root, KernelLibrary library, TensorDevice compiledFor) {
        TensorDevice device = engine.environment.settings().deviceOf(moduleName, compiledFor);
        // Generated code makes no objects, so no result needs it, and an open result keeps no old model's weights.
        ObjectOwner results = library.takesObjects()
                ? owner
                : new ObjectOwner(engine, engine.runtimeOwner.root(), ObjectOwner.Kind.MODEL);
        return new Model(owner, results, root.share(TvmRuntime.MODEL_KIND, false), device);
    }

    @Override
    public Optional<TensorDevice> device() {
        return Optional.ofNullable(model).map(Model::device);
    }

    private List<LibraryBin.Entry> parse(MemorySegment bytes) {
        try {
            return LibraryBin.parse(bytes);
        } catch (LibraryBin.Malformed e) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_A_LIBRARY,
                    "the library_bin of " + source + " is malformed: " + e.getMessage(),
                    "export the module again");
        }
    }

    private void add(LibraryBin.Entry entry, LoadedPart part) {
        parts.add(part);
        imports.add(entry.imports());
    }

    private LoadedPart load(LibraryBin.Entry entry) {
        Optional<ServiceReference<ModuleLoader>> service = engine.environment.loaderOf(entry.kind());
        byte[] blob = entry.blob().toArray(JAVA_BYTE);
        if (service.isPresent()) {
            return loadInJava(service.get(), entry.kind(), blob);
        }
        CallTarget loader = runtimeLoader(entry.kind(), false);
        try {
            if (!entry.imports().isEmpty()) {
                throw new BackendUnavailableException(
                        Finding.Code.NOT_A_LIBRARY,
                        source + " has a module of the kind " + entry.kind()
                                + " with imports, which the runtime links only in a library",
                        "load the library's file instead");
            }
            return RuntimePart.load(owner, engine.runtime(source), loader, entry.kind(), blob);
        } finally {
            ReferenceCounts.release(loader.self());
        }
    }

    private LoadedPart loadInJava(ServiceReference<ModuleLoader> service, String kind, byte[] blob) {
        BundleContext bundle = engine.environment.context();
        Runnable release = () -> {
            try {
                bundle.ungetService(service);
            } catch (IllegalStateException stopped) {
                // This bundle has stopped, so the framework has released the service.
            }
        };
        try {
            ModuleLoader loader = requireNonNull(bundle.getService(service), "it has gone");
            return new JavaPart(owner, kind, requireNonNull(loader.load(blob), "it returned null"), release);
        } catch (Exception e) {
            release.run();
            BackendUnavailableException refusal = new BackendUnavailableException(
                    Finding.Code.CHECK_FAILED,
                    "the loader of the kind " + kind + " failed on " + source + ": " + e,
                    "export the module again, or update that loader");
            refusal.initCause(e);
            throw refusal;
        }
    }

    /** Returns a new reference to the runtime's loader of a kind. */
    private CallTarget runtimeLoader(String kind, boolean delegated) {
        long function = retainLoader(kind);
        if (function == 0 && engine.environment.loaderOf(kind).isEmpty()) {
            TvmRuntime.provide(engine, kind, source);
            function = retainLoader(kind);
        }
        if (function != 0) {
            return CallTarget.ofObject(owner, function, Metadata.none(LOADER_PREFIX + kind));
        }
        String viaRuntime = "load a library that registers " + LOADER_PREFIX + kind;
        if (delegated && engine.environment.loaderOf(kind).isPresent()) {
            throw new BackendUnavailableException(
                    Finding.Code.MISSING_DEPENDENCY,
                    "only the runtime can link the modules of " + source
                            + ", and it cannot use the Java loader of the kind " + kind,
                    viaRuntime + ", or build the kernel to call through __" + ContextSymbols.LOOK_UP);
        }
        throw new BackendUnavailableException(
                Finding.Code.MISSING_DEPENDENCY,
                source + " has a module of the kind " + kind + ", and there is no loader for that",
                "register a ModuleLoader service with " + ModuleLoader.KIND + "=" + kind + ", or " + viaRuntime);
    }

    private long retainLoader(String kind) {
        return engine.findRuntime()
                .map(runtime -> runtime.globals().retain(LOADER_PREFIX + kind))
                .orElse(0L);
    }

    @Override
    public List<ModulePart> describe() {
        return IntStream.range(0, parts.size())
                .mapToObj(i -> new ModulePart(
                        i,
                        parts.get(i).kind(),
                        parts.get(i).propertyMask(),
                        parts.get(i).functions(),
                        imports.get(i)))
                .toList();
    }

    @Override
    public Optional<CallTarget> find(String name, boolean queryImports) {
        if (Abi.isReserved(name)) {
            throw new IllegalArgumentException(
                    "'" + name + "' is reserved by the TVM-FFI ABI, and is not a function to call");
        }
        // The runtime would cut a name at its NUL, which could leave a reserved one.
        if (name.indexOf('\0') >= 0 || variables.contains(name)) {
            return Optional.empty();
        }
        return queryImports ? search(List.of(0), name) : parts.getFirst().find(name);
    }

    /** Searches depth first, with no recursion and each shared module once. */
    private Optional<CallTarget> search(List<Integer> roots, String name) {
        BitSet seen = new BitSet();
        for (Deque<Integer> next = new ArrayDeque<>(roots); !next.isEmpty(); ) {
            int index = next.pop();
            if (!seen.get(index)) {
                seen.set(index);
                Optional<CallTarget> found = parts.get(index).find(name);
                if (found.isPresent()) {
                    return found;
                }
                imports.get(index).reversed().forEach(next::push);
            }
        }
        return Optional.empty();
    }

    /** What the library's kernels get for a name: a borrowed object from its imports or the global table, or 0. */
    private long lookUp(List<Integer> roots, String name) {
        Optional<CallTarget> imported = Abi.isReserved(name) ? Optional.empty() : search(roots, name);
        FfiRuntime runtime = engine.attachedRuntime();
        if (imported.isPresent() || runtime == null) {
            return imported.map(CallTarget::self).orElse(0L);
        }
        synchronized (globals) {
            if (globals.getOrDefault(name, 0L) == 0) {
                globals.put(name, runtime.globals().retain(name));
            }
            return globals.getOrDefault(name, 0L);
        }
    }

    @Override
    public void close() {
        symbols.closeContext(context);
        globals.values().stream().filter(function -> function != 0).forEach(ReferenceCounts::release);
        if (delegate != null) {
            parts.add(delegate);
        }
        for (LoadedPart part : parts) {
            try {
                part.close();
            } catch (RuntimeException e) {
                Log.get().log(Level.WARNING, "closing a module of the kind " + part.kind() + " failed", e);
            }
        }
        parts.clear();
        if (model != null) {
            model.releaseMemory();
        }
    }
}
