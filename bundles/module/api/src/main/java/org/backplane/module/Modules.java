package org.backplane.module;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Contract;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Libraries of compiled kernels in the TVM-FFI ABI, and whole models from TVM's compiler. It is thread-safe.
 *
 * <p>Each library is loaded from a private copy, after a child process has tried it. A kernel that imports nothing runs
 * without the TVM-FFI runtime. Whatever needs the runtime throws {@link BackendUnavailableException} while that is
 * missing: arrays, maps, the global table, streams, the allocator, and most kernels in C++.
 */
@Contract(stateful = true)
@ProviderType
public interface Modules {
    /**
     * Loads a library under a name. If the name is taken, new calls go to the new library, and none fails.
     *
     * @throws BackendUnavailableException if the file cannot be loaded, or lacks or changes a function that is bound.
     *     Nothing has changed then.
     * @throws IllegalArgumentException if the name is blank, longer than 200 characters or has a control character
     */
    ModuleStatus load(String name, Path library);

    /**
     * Ends a name. Running calls, pinned handles and what kernels have returned keep the library until they end.
     *
     * @throws IllegalArgumentException if no module has that name
     */
    ModuleStatus unload(String name);

    /** Returns the named modules, by name. */
    List<ModuleStatus> list();

    /**
     * Returns one named module.
     *
     * @throws IllegalArgumentException if no module has that name
     */
    ModuleStatus status(String name);

    /**
     * Returns a handle that follows a name through swaps, until that is unloaded.
     *
     * @throws IllegalArgumentException if no module has that name
     */
    KernelModule module(String name);

    /**
     * Loads a library with no name. It is unloaded when the handle and all that came from it are closed.
     *
     * @throws BackendUnavailableException if the file cannot be loaded
     */
    KernelModule open(Path library);

    /**
     * Makes a module from a {@code library_bin}, which starts with its size. There is no library, so no {@code _lib}.
     *
     * @throws BackendUnavailableException if it is malformed, or the loader of a kind is missing or fails
     */
    KernelModule parse(byte[] libraryBin);

    /** Finds a function in the runtime's global table. */
    Optional<KernelFunction> findGlobal(String name);

    /** Returns the names in the global table, sorted. */
    List<String> globalNames();

    /** Finds a class that the runtime or a loaded library has registered, by its type key. */
    default Optional<KernelClass> findClass(String name) {
        return Optional.empty();
    }

    /**
     * Puts a function in the global table, in place of one that was registered here before.
     *
     * @throws IllegalArgumentException if native code has registered that name
     */
    void registerGlobal(String name, PackedFunction function);

    /** Removes what {@link #registerGlobal} has registered, and returns whether there was such a function. */
    boolean removeGlobal(String name);

    /**
     * Unsafe: has libraries that are loaded from now on get an address in their pointer variable of this name. It
     * takes the place of an earlier one, or of one of TVM's own, and must stay valid while they are loaded.
     */
    void unsafeRegisterContextSymbol(String name, MemorySegment address);

    /** Returns the context symbols and their addresses. Those that were registered only in native code are not seen. */
    SortedMap<String, Long> contextSymbols();

    /** Returns the stream that kernels on this thread use for a device, or 0 for its default stream. */
    long currentStream(TensorDevice device);

    /**
     * Unsafe: runs an action with a raw stream handle as the current one, and then restores the one before. A virtual
     * thread keeps its carrier meanwhile, since the stream belongs to the OS thread.
     */
    <T> T unsafeWithStream(TensorDevice device, long stream, Supplier<T> action);

    /** Sets where kernels get the tensors that they make. Null restores the default, which serves the CPU alone. */
    void setAllocator(@Nullable TensorAllocator allocator);
}
