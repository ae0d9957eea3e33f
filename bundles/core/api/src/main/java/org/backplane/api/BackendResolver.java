package org.backplane.api;

import java.nio.file.Path;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The service that knows every declared backend and chooses among them. It is thread-safe.
 *
 * <p>Backends are ordered by preference, ranking, version and name. Names are matched in any letter case. A method
 * that takes a name throws {@link IllegalArgumentException}, with the near matches, when no such backend is declared.
 * A method that waits throws {@link BackplaneException} when interrupted, and leaves the thread's flag set.
 *
 * <p>What {@link #enable}, {@link #disable} and {@link #prefer} decide survives a restart of a container that keeps
 * state, and holds until the setting that it overrides is changed.
 */
@ProviderType
public interface BackendResolver {
    /** Returns every declared backend as it is now, by name. */
    List<BackendStatus> backends();

    /** Waits until no backend is starting, then returns every declared backend, by name. */
    List<BackendStatus> awaitBackends();

    /** Waits while the backend is starting, then returns it. */
    BackendStatus awaitBackend(String name);

    /**
     * Returns an object that behaves as the contract's lasting service does, among the backends that meet the
     * requirement. While none does, its methods throw {@link BackendUnavailableException}. Keep it for repeated use.
     *
     * @throws IllegalArgumentException if the class is not a {@link Contract}
     */
    <T> T resolve(Class<T> contract, Requirement requirement);

    /**
     * Loads another library for a backend and moves new calls to it, failing none. The file stays the backend's choice
     * until the next swap, a change of its library setting or the resolver's restart.
     *
     * @param library the file, or its folder
     * @throws BackendUnavailableException if it cannot be loaded; nothing has changed then
     */
    BackendStatus swap(String name, Path library);

    /**
     * Looks for a backend's library again, and swaps to what is found.
     *
     * @throws BackendUnavailableException if nothing can be loaded; a generation that was serving goes on
     */
    BackendStatus reload(String name);

    /**
     * Finds out whether a backend's library would load and pass its check now. Nothing is loaded into this JVM.
     *
     * @param run false to read the files only; true to try them in a child process too
     */
    Diagnosis diagnose(String name, boolean run);

    /** Does as {@link #diagnose(String, boolean)} for any library's file, which is only loaded and unloaded. */
    Diagnosis diagnose(Path library, boolean run);

    /** Returns what keeps the backend's draining and overdue generations from ending, oldest generation first. */
    List<Holder> holders(String name);

    /** Returns the settings of the core and of every backend that has been declared, by key. */
    List<Setting> settings();

    /** Ends a backend's disabled state, and returns the outcome of loading it. */
    BackendStatus enable(String name);

    /** Takes a backend out of service. Running calls finish, its live objects are closed, and dependents follow. */
    BackendStatus disable(String name);

    /** Puts a backend first in the order of preference. If it is available, stateful contracts move to it too. */
    BackendStatus prefer(String name);
}
