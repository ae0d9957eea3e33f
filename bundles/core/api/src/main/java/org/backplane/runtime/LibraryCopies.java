package org.backplane.runtime;

import java.nio.file.Path;
import org.backplane.api.BackendUnavailableException;
import org.backplane.spi.BackendContext;
import org.backplane.spi.Library;
import org.osgi.annotation.versioning.ProviderType;
import org.osgi.framework.Bundle;

/**
 * Makes private copies of libraries that a backend loads for its users, such as kernels. Each has a path of its own, so
 * its source may be overwritten, and loaded again. It is thread-safe.
 */
@ProviderType
public interface LibraryCopies {
    /** What the core's {@link BackendContext} implements besides. */
    @ProviderType
    interface Source {
        LibraryCopies copies();
    }

    /** Returns those of a backend, during its {@code open}. They outlast that. */
    static LibraryCopies from(BackendContext context) {
        return ((Source) context).copies();
    }

    /**
     * Copies and inspects a file. Links to its neighbours keep {@code $ORIGIN} working.
     *
     * @throws BackendUnavailableException if it is not a library for this platform
     */
    LibraryCopy of(Path file);

    /** Does the same for a library that a bundle carries, as {@link Library} describes. */
    LibraryCopy of(Bundle bundle, String fileName);
}
