package org.backplane.module;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A native object. It keeps its library loaded until it is closed. It is thread-safe: few native classes are, so calls
 * and reads through one {@code KernelObject} run one at a time.
 */
@ProviderType
public interface KernelObject extends AutoCloseable {
    /** Returns its type's number, which from 128 up may differ between processes. */
    int typeIndex();

    /** Returns its type's name, such as {@code ffi.Module}. */
    String typeKey();

    /** Returns its class, which lists its methods and fields. */
    default KernelClass kernelClass() {
        throw new UnsupportedOperationException(getClass().getName() + " has no reflection");
    }

    /**
     * Calls one of its methods, as {@link KernelFunction#call} does a function.
     *
     * @throws IllegalArgumentException if its class has no such method
     */
    default @Nullable Object call(String method, @Nullable Object... arguments) {
        throw new UnsupportedOperationException(getClass().getName() + " has no reflection");
    }

    /**
     * Reads one of its fields. Close the value as you would a result.
     *
     * @throws IllegalArgumentException if its class has no such field
     */
    default @Nullable Object get(String field) {
        throw new UnsupportedOperationException(getClass().getName() + " has no reflection");
    }

    @Override
    void close();
}
