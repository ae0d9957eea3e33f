package org.backplane.engine.container;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Packs classes for the probe's JVM, which has no container. */
public interface ProbeClassPath {
    /** Writes one jar with the core, these bundles, and all that they import from. */
    void write(List<BackendBundle> bundles, Path jar) throws IOException;
}
