package org.backplane.runtime;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.spi.NativeLibrary;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A private copy of a library: read it, probe it, open it and close it, in that order and on one thread at a time. */
@ProviderType
public interface LibraryCopy extends AutoCloseable {
    /**
     * Where a symbol lies.
     *
     * @param size how many bytes can be read there: its stated size, or the rest of its segment if that is less or no
     *     size is stated
     */
    record Export(long size, boolean executable, boolean writable) {}

    Path path();

    /** Returns the names of the libraries that it is linked with. */
    List<String> needed();

    /** Returns the symbols that it needs, with those of the libraries that it would bring into the process. */
    Set<String> imports();

    /** Returns the symbols that the file itself defines. */
    Map<String, Export> exports();

    /**
     * Does what {@code -fno-gnu-unique} would have, so that it can be unloaded, and its next version has static
     * variables of its own. It does nothing to a library that brings others, which may share those variables.
     */
    void weakenUniqueSymbols();

    /**
     * Loads and unloads it in a child process, or recalls that for the same contents, and returns the warnings.
     *
     * @param global loaded before it in the child, with {@code RTLD_GLOBAL}
     * @param local loaded after those and before it
     * @throws BackendUnavailableException with every fault that inspection or probe has found
     */
    List<Finding> probe(List<Path> global, List<Path> local);

    /**
     * Opens it in this JVM. Close the copy, and not the result.
     *
     * @throws IllegalStateException if it has not passed its probe, or was opened before
     */
    NativeLibrary open();

    /** Unloads it, unless the probe has warned against that, and removes the copy once it is unmapped. */
    @Override
    void close();
}
