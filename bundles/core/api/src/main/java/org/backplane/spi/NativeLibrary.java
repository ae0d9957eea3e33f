package org.backplane.spi;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** One counted reference to a loaded library. It is thread-safe. */
@ProviderType
public interface NativeLibrary extends SymbolLookup, AutoCloseable {
    /** Returns the real path that the file had when it was loaded. */
    Path path();

    /** Returns whether the file at this path is the one that is loaded. */
    boolean isFile(Path file);

    /** Returns whether the process's memory map shows the library. This works after {@link #close()} too. */
    boolean isMapped();

    /**
     * Finds a symbol in the library, or on Linux in its dependencies. The segment ends with this reference: a call
     * through it keeps the library open, and one after {@link #close()} throws {@link IllegalStateException}.
     *
     * @throws IllegalStateException if this reference is closed
     */
    @Override
    Optional<MemorySegment> find(String name);

    /**
     * Unsafe: returns a symbol's raw address, or 0. Using it after {@link #close()} crashes the JVM, so this
     * implies {@link #outliveLoader()}.
     *
     * @throws IllegalStateException if this reference is closed
     */
    long unsafeAddress(String name);

    /** Makes {@link #close()} the only way to end this reference: the loader never closes it on its holder's behalf. */
    void outliveLoader();

    /**
     * Offers its symbols to every library that is loaded later, as {@code RTLD_GLOBAL} does. That cannot be undone.
     *
     * @throws IllegalStateException if this reference is closed
     */
    void makeGlobal();

    /** Keeps the library mapped until the process ends. */
    void keepMapped();

    /**
     * Gives up this reference; a second call does nothing. The last one unloads the library, unless the dynamic linker
     * has reasons to keep it.
     *
     * @throws IllegalStateException if a call through a segment from {@link #find} is running; it stays open then
     */
    @Override
    void close();
}
