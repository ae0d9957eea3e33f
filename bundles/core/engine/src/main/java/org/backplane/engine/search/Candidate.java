package org.backplane.engine.search;

import java.nio.file.Path;
import org.backplane.engine.container.BackendBundle;

/** A file that the search for a library has found, or a place that it has passed over. */
public sealed interface Candidate {
    /** Returns the file or the place, as messages name it. */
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
        public static final String NOT_THERE = "not there";
    }

    /** A file that the backend's bundle carries. */
    record Bundled(BackendBundle bundle, String name) implements Candidate {
        @Override
        public String place() {
            return name + " in the bundle " + bundle.name();
        }
    }
}
