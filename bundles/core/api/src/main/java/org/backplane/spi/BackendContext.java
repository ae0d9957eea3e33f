package org.backplane.spi;

import java.nio.file.Path;
import java.util.Optional;
import org.backplane.api.BackendService;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.VersionSource;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One generation of a backend, as {@link BackendProvider#open} fills it in.
 *
 * <p>Only {@link #own} and {@link #replaceWorker} may be used after {@code open} has returned; the other methods throw
 * {@link IllegalStateException} then. Everything made through the context is released when the generation ends, also
 * when {@code open} or the check fails.
 */
@ProviderType
public interface BackendContext extends Owner {
    /**
     * Links a {@link Binding} to the main library.
     *
     * <p>A binding is unchecked, and valid only until the generation ends. Call it from {@code open}, the check, the
     * contracts, live objects and {@link #onClose} actions: the core keeps the library mapped during those.
     *
     * @throws BackendUnavailableException naming every required function that is missing
     */
    <T> T bind(Class<T> binding);

    /** Links a {@link Binding} to a library from {@link #openBeside}. */
    <T> T bind(Class<T> binding, NativeLibrary library);

    /**
     * Opens another library from the main library's folder. It ends with the generation.
     *
     * @throws BackendUnavailableException if it is missing or cannot load; catch this where it is optional
     */
    NativeLibrary openBeside(String fileName);

    /**
     * Returns a backend that the declaration needs.
     *
     * @throws IllegalArgumentException if the declaration does not name it
     */
    BackendService dependency(String name);

    /**
     * Returns this backend's own contract as callers see it, which follows it through swaps and updates. It is for
     * values that outlast a generation. Do not call it from {@code open} or the check.
     */
    @Override
    <T> T self(Class<T> contract);

    /** Returns the setting {@code backplane.<backend>.<key>}, unless it is unset or blank. */
    Optional<String> setting(String key);

    /**
     * Returns a folder of this backend's own in the cache, which only this user can write. Other processes share it.
     *
     * @throws BackendUnavailableException if there is no such folder to be had
     */
    Path cacheFolder();

    /** Returns platform threads, started on demand, that end before the library is unmapped. */
    CallThreads threads(int limit, long stackBytes);

    /** Sets the version. The default is the {@link VersionSource} of the main library's binding, else the bundle's. */
    void version(LibraryVersion version);

    /**
     * Says that the library has failed for the rest of the process, as a device's driver does after a kernel's fault. In
     * a worker, the running call still answers, and then the worker is replaced. It may be used after {@code open}.
     *
     * @return whether this is a worker
     */
    default boolean replaceWorker(String reason) {
        return false;
    }

    /** Adds a feature that callers can require. */
    void feature(String feature);

    /** Sets the implementation of a declared contract. It must be thread-safe. */
    <T> void provide(Class<T> contract, T implementation);

    /**
     * Adds a check: one real operation, which throws a {@code BackplaneException} if the library does not work. It
     * usually runs in a child process alone, so the backend must not rely on its effects.
     */
    void check(Runnable check);

    /**
     * Adds an action for the generation's end, after its calls and live objects. The last added runs first. A later
     * generation may be serving from the same file by then, so undo nothing that the library holds for the process.
     */
    void onClose(AutoCloseable action);
}
