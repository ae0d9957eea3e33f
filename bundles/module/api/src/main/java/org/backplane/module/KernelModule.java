package org.backplane.module;

import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendRetiredException;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A handle on a module and its imports. It is thread-safe.
 *
 * <p>A handle that was taken by name follows swaps, and so do its functions. Any other is pinned: it and each of its
 * functions keep one generation loaded. Each named module is also a service of this type, with the property
 * {@link #NAME}.
 *
 * <p>Use after {@link #close()} throws {@link IllegalStateException}. Use after the name was unloaded, or the backend
 * has stopped, throws {@link BackendRetiredException}.
 */
@ProviderType
public interface KernelModule extends AutoCloseable {
    /** The service property with the module's name. */
    String NAME = "backplane.module";

    /** The manifest header that deploys a bundle's libraries, as in {@code saxpy;library=libsaxpy.so}. */
    String HEADER = "Backplane-Module";

    /** Returns the root module, and then the others in the order of the {@code library_bin}. */
    List<ModulePart> parts();

    /** Returns the root's kind, which is {@code library} for the library itself. */
    default String kind() {
        return parts().getFirst().kind();
    }

    /** Returns the root's property mask. */
    default int propertyMask() {
        return parts().getFirst().propertyMask();
    }

    /** Returns the names of the root's functions, sorted. */
    default List<String> functions() {
        return parts().getFirst().functions();
    }

    /**
     * Finds a function in the root, and then depth first in its imports if asked. While it is open, a swap to a library
     * that lacks it or changes its signature is refused.
     *
     * @throws IllegalArgumentException if the ABI reserves the name, as it does {@code _library_bin}
     */
    Optional<KernelFunction> find(String name, boolean queryImports);

    /**
     * Returns a function of the root or its imports.
     *
     * @throws IllegalArgumentException if there is none, or the name is reserved
     */
    KernelFunction function(String name);

    /**
     * Implements an interface with kernels, until this handle is closed. Each abstract method calls the function of its
     * name, or of that name in snake case. It allocates nothing if it takes only primitives and tensors, and returns a
     * primitive or nothing. A method whose first parameter is a {@code Stream} is {@link KernelFunction#launch} if it
     * returns nothing, and otherwise {@link KernelFunction#callOn}.
     *
     * @throws IllegalArgumentException if a function is missing, or its metadata contradicts the method
     */
    <T> T bind(Class<T> type);

    /** Returns a new handle that stays with the generation that this one leads to now. */
    KernelModule pin();

    /** Ends this handle and what {@link #bind} has made. Functions stay open. A second call does nothing. */
    @Override
    void close();
}
