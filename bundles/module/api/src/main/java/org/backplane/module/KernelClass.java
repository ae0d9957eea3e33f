package org.backplane.module;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A class that a library has registered in TVM-FFI's type table. It is thread-safe, and needs no closing, since such a
 * library is never unloaded. Its methods take, return and throw what {@link KernelFunction#call} does.
 */
@ProviderType
public interface KernelClass {
    ClassInfo info();

    /**
     * Calls its constructor.
     *
     * @throws IllegalArgumentException if it has none
     */
    KernelObject newInstance(@Nullable Object... arguments);

    /**
     * Calls a static method.
     *
     * @throws IllegalArgumentException if it has none of that name
     */
    @Nullable
    Object callStatic(String method, @Nullable Object... arguments);
}
