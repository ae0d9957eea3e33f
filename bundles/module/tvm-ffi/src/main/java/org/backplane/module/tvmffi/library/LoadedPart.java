package org.backplane.module.tvmffi.library;

import java.util.List;
import java.util.Optional;
import org.backplane.module.tvmffi.call.CallTarget;

/** One loaded module of an import tree. It is thread-safe, and is used only while its generation is held. */
public interface LoadedPart {
    String kind();

    int propertyMask();

    /** Returns the functions that it can list, sorted. */
    List<String> functions();

    Optional<CallTarget> find(String name);

    void close();
}
