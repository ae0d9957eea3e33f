package org.backplane.resolver;

import java.nio.file.Path;
import org.backplane.spi.NativeLibrary;
import org.osgi.framework.Bundle;

/** One place that a backend's main library may come from. */
sealed interface Candidate {
    /** Names the place for people. */
    String place();

    /** A file on disk. */
    record File(Path path) implements Candidate {
        @Override
        public String place() {
            return path.toString();
        }
    }

    /** A folder that was looked at, and has no such file. */
    record Absent(String place) implements Candidate {}

    /** A file that the backend's bundle carries. */
    record Bundled(Bundle bundle, String name) implements Candidate {
        @Override
        public String place() {
            return name + " in the bundle " + bundle.getSymbolicName();
        }
    }

    /** A name for the dynamic linker to find. */
    record Named(String name) implements Candidate {
        @Override
        public String place() {
            return name + " on the system's library path";
        }
    }

    /** The process's one copy of the library. */
    record Resident(NativeLibrary library) implements Candidate {
        @Override
        public String place() {
            return library.path() + ", already loaded";
        }
    }
}
