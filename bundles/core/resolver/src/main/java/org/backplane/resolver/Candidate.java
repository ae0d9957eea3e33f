package org.backplane.resolver;

import java.nio.file.Path;
import org.osgi.framework.Bundle;

/** One thing that the search came upon. */
sealed interface Candidate {
    /** Names it for people. */
    String place();

    /** A file on disk. */
    record File(Path path) implements Candidate {
        @Override
        public String place() {
            return path.toString();
        }
    }

    /** A place without the library, or a file that must not be tried. */
    record Skipped(String place, String reason) implements Candidate {
        static final String NOT_THERE = "not there";
    }

    /** A file that the backend's bundle carries. */
    record Bundled(Bundle bundle, String name) implements Candidate {
        @Override
        public String place() {
            return name + " in the bundle " + bundle.getSymbolicName();
        }
    }
}
