package org.backplane.module;

import org.osgi.annotation.versioning.ProviderType;

/** A native object that Java can only hold and pass back. It keeps its library loaded until it is closed. */
@ProviderType
public interface KernelObject extends AutoCloseable {
    /** Returns its type's number, which from 128 up may differ between processes. */
    int typeIndex();

    /** Returns its type's name, such as {@code ffi.Module}. */
    String typeKey();

    @Override
    void close();
}
