package org.backplane.module.tvmffi;

import java.util.List;
import java.util.Optional;

/** One loaded module of an import tree. It is thread-safe, and is used only while its generation is held. */
interface Part {
    String kind();

    int propertyMask();

    /** Returns the functions that it can list, sorted. */
    List<String> functions();

    Optional<Target> find(String name);

    void close();
}
