package org.backplane.api;

import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A backend that has loaded and passed its check.
 *
 * <p>The service is registered through the backend's bundle for as long as the backend is available. A library swap
 * keeps the registration, and changes its properties and what these methods return. It is thread-safe.
 */
@ProviderType
public interface BackendService {
    /** Service property, a {@code String}: the backend's name. */
    String NAME = "backplane.name";

    /** Service property, an OSGi {@code Version}: the first three numbers of {@link #version()}. */
    String VERSION = "backplane.version";

    /** Service property, a {@code String}: {@link #path()}, absent where that is empty. */
    String PATH = "backplane.path";

    /** Service property, a list of strings: the class names of the contracts. */
    String CONTRACTS = "backplane.contracts";

    /** Service property, a list of strings: {@link #features()}. */
    String FEATURES = "backplane.features";

    /** Service property, a list of strings: the C names of the supported functions. */
    String FUNCTIONS = "backplane.functions";

    String name();

    /** Returns the library's version, or the bundle's where the backend reports none. */
    LibraryVersion version();

    /** Returns the file of the main library, or nothing for a backend written in Java alone. */
    Optional<Path> path();

    Set<String> features();

    /** Returns whether the function with this C name is bound and can be called. */
    boolean supports(String function);

    /**
     * Returns this backend's implementation of a contract. It follows the backend through swaps and updates, and never
     * fails over to another.
     *
     * @throws IllegalArgumentException if the backend does not provide the contract
     */
    <T> T implementation(Class<T> contract);
}
