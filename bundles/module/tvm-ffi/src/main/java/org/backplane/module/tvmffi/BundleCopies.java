package org.backplane.module.tvmffi;

import java.util.HashMap;
import java.util.Map;
import org.backplane.runtime.LibraryCopies;
import org.backplane.runtime.LibraryCopy;
import org.osgi.framework.Bundle;

/**
 * The libraries of one deployment of a bundle. They can be copied while the framework reports an event: right after an
 * update's, Felix closes and reopens the jar, and another thread would find no files or a closed stream.
 */
final class BundleCopies {
    private record Clause(String module, String file) {}

    private final LibraryCopies copies;
    private final Bundle bundle;
    private final Map<Clause, LibraryCopy> ready = new HashMap<>();
    private final Map<Clause, RuntimeException> failed = new HashMap<>();

    BundleCopies(LibraryCopies copies, Bundle bundle) {
        this.copies = copies;
        this.bundle = bundle;
    }

    /** Copies a module's library now. A failure waits for {@link #take}. */
    void prepare(String module, String file) {
        try {
            ready.put(new Clause(module, file), copies.of(bundle, file));
        } catch (RuntimeException e) {
            failed.put(new Clause(module, file), e);
        }
    }

    /** Hands over the prepared copy, or else a new one. */
    LibraryCopy take(String module, String file) {
        RuntimeException failure = failed.remove(new Clause(module, file));
        if (failure != null) {
            throw failure;
        }
        LibraryCopy copy = ready.remove(new Clause(module, file));
        return copy != null ? copy : copies.of(bundle, file);
    }

    /** Removes those that were not taken. */
    void close() {
        ready.values().forEach(LibraryCopy::close);
        ready.clear();
    }
}
