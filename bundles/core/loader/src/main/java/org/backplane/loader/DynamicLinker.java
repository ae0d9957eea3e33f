package org.backplane.loader;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;

/** The operating system's own loader. A handle stands for one loaded file, and each open counts one reference to it. */
interface DynamicLinker {
    /** A file as the process has it loaded. */
    interface LoadedImage {
        /** Returns the real path that it had when it was loaded. */
        Path path();

        /** Returns whether a path leads to this file now. */
        boolean isAt(Path file);

        /** Works after the last reference has been closed too. */
        boolean isMapped();
    }

    /**
     * Opens a library by its path or its bare name, and leaves the thread's floating-point state as it was.
     *
     * @throws BackendUnavailableException with the system's own text
     */
    long open(String name);

    /**
     * Returns different names for a real path. A linker compares names before it looks at the disk, so a name that is
     * loaded gives the old code even when a new file has taken its place.
     */
    Stream<String> spellingsOf(Path real);

    /** Returns a new reference to a library that is already loaded, or 0. */
    long attach(String name);

    LoadedImage imageOf(long handle);

    /** Returns a symbol's address, or 0. */
    long symbol(long handle, String name);

    void makeGlobal(long handle, Path library);

    void close(long handle, Path library);
}
