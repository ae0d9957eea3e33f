package org.backplane.windows.pe;

import java.util.List;
import java.util.Map;
import org.backplane.runtime.LibraryCopy;

/** What Windows needs to know of one DLL in order to link it. */
record PeFile(List<Dependency> dependencies, Map<String, LibraryCopy.Export> exports) {
    /** A DLL by its file name, and what is imported from it. */
    record Dependency(String name, List<Import> imports) {}

    /** A function or a variable, and where its name is in the file. One that has only a number is named as in {@code #7}. */
    record Import(String name, long nameOffset) {
        static final String BY_NUMBER = "#";
    }
}
