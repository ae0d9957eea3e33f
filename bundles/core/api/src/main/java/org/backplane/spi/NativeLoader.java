package org.backplane.spi;

import java.nio.file.Path;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The service that opens native libraries. It is thread-safe.
 *
 * <p>Opening a library runs its code. All symbols are bound at once, so an undefined one is an error here and not a
 * crash later. Handles are shared by file identity and counted, and failures are never remembered. What a bundle
 * leaves open is closed when it releases this service or the loader stops.
 */
@ProviderType
public interface NativeLoader {
    /**
     * Opens the file that is at this path now, also while an earlier file of that path is still loaded.
     *
     * @throws BackendUnavailableException with the dynamic linker's own text
     */
    NativeLibrary open(Path file);

    /**
     * Opens a library by a name such as {@code libz.so.1}, as the dynamic linker finds it.
     *
     * @throws BackendUnavailableException with the dynamic linker's own text
     */
    NativeLibrary open(String name);

    /** Returns the library that the process already has under this soname or path, and never loads one. */
    Optional<NativeLibrary> attach(String name);
}
