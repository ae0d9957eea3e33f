package org.backplane.module.tvmffi.library;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.environment.RuntimeProvider;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.runtime.LibraryCopy;
import org.backplane.spi.NativeLibrary;

/** One open file of kernels. Symbols count only if that file defines them, and only as far as their segment allows. */
public final class KernelLibrary {
    private static final String RUNTIME_PREFIX = "TVMFFI";
    /** Imports that hand the runtime pointers into the library, which it keeps for good. */
    private static final List<String> REGISTERING = List.of(
            "TVMFFIFunctionSetGlobal",
            "TVMFFITypeGetOrAllocIndex",
            "TVMFFITypeRegister",
            "TVMFFIEnvModRegister",
            "TVMFFIEnvRegister",
            "TVMFFISetCustomAllocator",
            "TVMFFIEnvSetDLPackManagedTensorAllocator");

    private final LibraryCopy copy;
    private final String source;
    private final Map<String, LibraryCopy.Export> exports;
    private final Set<String> runtimeImports;
    private final boolean resident;
    private final List<Finding> warnings;
    private final NativeLibrary library;

    /** Probes and opens a copy. The caller closes that if this fails. */
    public KernelLibrary(Engine engine, LibraryCopy copy, String source) {
        this.copy = copy;
        this.source = source;
        this.exports = copy.exports();
        this.runtimeImports = copy.imports().stream()
                .filter(name -> name.startsWith(RUNTIME_PREFIX) && !exports.containsKey(name))
                .collect(Collectors.toSet());
        this.resident =
                runtimeImports.stream().anyMatch(name -> REGISTERING.stream().anyMatch(name::startsWith));
        requireKernels();
        // A library that needs no runtime still gets the runtime's context symbols, which are faster than upcalls.
        Optional<FfiRuntime> runtime = engine.findRuntime();
        boolean needsRuntime = !runtimeImports.isEmpty() || copy.needed().contains(RuntimeProvider.LIBRARY);
        if (needsRuntime && runtime.isEmpty()) {
            throw engine.noRuntime(source);
        }
        List<Path> tvm = needsTvm(copy) ? List.of(TvmRuntime.exportSymbols(engine, source)) : List.of();
        if (resident) {
            engine.keepReachable();
            library = ResidentLibraries.open(engine.environment, runtime.orElseThrow(), copy, source, tvm);
            warnings = List.of(new Finding(
                    Finding.Code.CANNOT_UNLOAD,
                    source + " registers global functions or types, so it is never unloaded",
                    "nothing, unless you want to swap it; then export its functions instead"));
        } else {
            copy.weakenUniqueSymbols();
            warnings = needsRuntime || !tvm.isEmpty()
                    ? copy.probe(
                            ResidentLibraries.preloaded(engine.runtime(source), tvm),
                            ResidentLibraries.all(engine.environment))
                    : copy.probe(List.of(), List.of());
            if (!warnings.isEmpty()) {
                engine.keepReachable();
            }
            library = copy.open();
        }
    }

    /** Returns whether it imports from TVM's own runtime, as a model whose bytecode was compiled does. */
    private static boolean needsTvm(LibraryCopy copy) {
        return copy.imports().stream().anyMatch(name -> name.startsWith("TVMBackend"))
                && !copy.exports().containsKey("TVMBackendParallelLaunch")
                && !copy.needed().contains(TvmProvider.LIBRARY);
    }

    private void requireKernels() {
        if (exports.containsKey("TVMFFIFunctionCall")) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_A_LIBRARY,
                    source + " is the TVM-FFI runtime, or has it linked in",
                    "set backplane.tvm-ffi.library to the runtime, and link kernels with it as a shared library");
        }
        if (!resident && exports.keySet().stream().noneMatch(name -> name.startsWith(Abi.FUNCTION_PREFIX))) {
            throw new BackendUnavailableException(
                    Finding.Code.MISSING_SYMBOL,
                    source + " exports no TVM-FFI function",
                    "name each kernel " + Abi.FUNCTION_PREFIX + "NAME, with C linkage and default visibility");
        }
    }

    public List<Finding> warnings() {
        return warnings;
    }

    /** Returns the names of the classes that it has registered. */
    public List<String> classNames() {
        return resident ? ResidentLibraries.classesOf(library) : List.of();
    }

    /** Returns whether its code may run after its generation's end. */
    public boolean staysLoaded() {
        return !warnings.isEmpty();
    }

    /** Returns whether it imports more of the runtime than the error setters, as code on the C++ classes does. */
    public boolean takesObjects() {
        return runtimeImports.stream().anyMatch(name -> !name.startsWith("TVMFFIErrorSetRaisedFromCStr"));
    }

    /** Returns whether it would pass its context to the runtime, which takes that for a C++ object. */
    public boolean looksUpDirectly() {
        return runtimeImports.contains(ContextSymbols.LOOK_UP);
    }

    /** Returns a path that ends in {@code .so} or {@code .dll}, since the runtime picks its loader by that. */
    public String pathForRuntime() {
        if (library.path().toString().endsWith(".dll")) {
            return library.path().toString(); // Making a link would take a privilege.
        }
        Path link = Path.of(library.path() + ".backplane.so");
        try {
            return (Files.exists(link, LinkOption.NOFOLLOW_LINKS)
                            ? link
                            : Files.createSymbolicLink(link, library.path()))
                    .toString();
        } catch (IOException e) {
            throw new BackplaneException("cannot write " + link + ": " + e, e);
        }
    }

    /** Returns the addresses of its functions, by their names without the prefix. */
    public Map<String, Long> code() {
        Map<String, Long> code = new HashMap<>();
        exports.forEach((symbol, export) -> {
            long address =
                    symbol.startsWith(Abi.FUNCTION_PREFIX) && export.executable() ? library.unsafeAddress(symbol) : 0;
            if (address != 0) {
                code.put(symbol.substring(Abi.FUNCTION_PREFIX.length()), address);
            }
        });
        return code;
    }

    /** Returns the names that lead to its data, which the runtime would take for functions. */
    public Set<String> variables() {
        return exports.entrySet().stream()
                .filter(export -> export.getKey().startsWith(Abi.FUNCTION_PREFIX)
                        && !export.getValue().executable())
                .map(export -> export.getKey().substring(Abi.FUNCTION_PREFIX.length()))
                .collect(Collectors.toSet());
    }

    public Optional<MemorySegment> libraryBin() {
        String symbol = Abi.FUNCTION_PREFIX + Abi.LIBRARY_BIN;
        return Optional.ofNullable(exports.get(symbol))
                .map(export -> Memory.at(library.unsafeAddress(symbol), export.size()));
    }

    /** Writes to those of these pointer variables that it has. */
    public void fill(Map<String, Long> values) {
        values.forEach((symbol, value) -> {
            LibraryCopy.Export slot = exports.get(symbol);
            if (slot == null) {
                return;
            }
            long address = library.unsafeAddress(symbol);
            if (!slot.writable() || slot.size() < Long.BYTES || address == 0) {
                throw new BackendUnavailableException(
                        Finding.Code.NOT_A_LIBRARY,
                        symbol + " in " + source + " is not a pointer variable that can be written",
                        "declare it as void *" + symbol + ", without const");
            }
            Memory.putLong(address, value);
        });
    }

    public boolean isMapped() {
        return library.isMapped();
    }

    public void close() {
        if (resident) {
            library.close();
        }
        copy.close();
    }
}
