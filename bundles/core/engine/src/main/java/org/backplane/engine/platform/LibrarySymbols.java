package org.backplane.engine.platform;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.backplane.runtime.LibraryCopy;

/** The symbols of one library's file. The methods that change them write to the file, so it must be a private copy. */
public interface LibrarySymbols {
    /** Returns the names of the libraries that it is linked with. */
    List<String> needed();

    Set<String> imports();

    Map<String, LibraryCopy.Export> exports();

    /** Returns how many folders above its own the library looks for its dependencies. */
    int levelsAboveOrigin();

    /**
     * Lets a copy of the library find the dependencies that lie near its source. It has that many folders above it.
     *
     * @param copies the folder of all private copies, any of which may be deleted before this one
     */
    void keepNeighbours(Path source, Path copy, Path copies) throws IOException;

    /** Makes the library call other functions in place of these. No new name is longer than the old one. */
    void renameImports(Map<String, String> names) throws IOException;

    /** Makes the library set signal handlers through the functions that the JVM can intercept. */
    void useChainedSignalFunctions() throws IOException;

    /** Does what {@link LibraryCopy#weakenUniqueSymbols} describes, and returns whether the file has changed. */
    boolean weakenUniqueSymbols() throws IOException;
}
