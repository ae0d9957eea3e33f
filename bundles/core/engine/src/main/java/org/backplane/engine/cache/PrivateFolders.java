package org.backplane.engine.cache;

import java.io.IOException;
import java.nio.file.Path;

/** Makes folders that no other user can write, as the operating system has it. */
public interface PrivateFolders {
    /**
     * Returns the real path of such a folder below a root, and makes what is missing.
     *
     * @throws IOException if the folder cannot be written, or others could write it
     */
    Path privateFolder(Path root, String name) throws IOException;

    /** Returns what tells this user from others in a file name. */
    String userId() throws IOException;

    /** Returns a name of a folder that a child JVM or a native library can read from its options. */
    default String asArgument(String folder) {
        return folder;
    }
}
