package org.backplane.module;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** A function in native code. It is thread-safe, and may be closed during a call, which then runs to its end. */
@ProviderType
public interface KernelFunction extends PackedFunction, AutoCloseable {
    FunctionInfo info();

    /**
     * Calls it on this thread. Close the tensors, functions and objects in the result: each keeps its library loaded.
     *
     * @throws KernelException if it reports an error
     * @throws IllegalArgumentException if an argument has no counterpart in TVM-FFI
     * @throws IllegalStateException if this function or an argument is closed
     */
    @Override
    @Nullable
    Object call(@Nullable Object... arguments);

    /**
     * Implements an interface that has one abstract method, as {@link KernelModule#bind} does, until this is closed.
     *
     * @throws IllegalArgumentException if the metadata contradicts the method
     */
    <T> T as(Class<T> type);

    @Override
    void close();
}
