package org.backplane.module.tvmffi.bundles;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.environment.RuntimeProvider;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.runtime.LibraryCopy;
import org.osgi.framework.Bundle;

/**
 * The libraries of one deployment of a bundle. They can be copied while the framework reports an event: right after an
 * update's, Felix closes and reopens the jar, and another thread would find no files or a closed stream.
 */
final class BundleCopies {
    private record Clause(String module, String file) {}

    private final ModuleEnvironment environment;
    private final Bundle bundle;
    private List<Path> runtimesThen = List.of();
    private final Map<Clause, LibraryCopy> ready = new HashMap<>();
    private final Map<Clause, RuntimeException> failed = new HashMap<>();

    BundleCopies(ModuleEnvironment environment, Bundle bundle) {
        this.environment = environment;
        this.bundle = bundle;
    }

    /** Copies a module's library now. A failure waits for {@link #take}. */
    void prepare(String module, String file) {
        runtimesThen = ready.isEmpty() ? runtimes() : runtimesThen;
        try {
            ready.put(new Clause(module, file), environment.copies().of(bundle, file));
        } catch (RuntimeException e) {
            failed.put(new Clause(module, file), e);
        }
    }

    /** Hands over the prepared copy. It makes a new one if that was inspected before a runtime that it may need loaded. */
    LibraryCopy take(String module, String file) {
        RuntimeException failure = failed.remove(new Clause(module, file));
        if (failure != null) {
            throw failure;
        }
        LibraryCopy copy = runtimesThen.equals(runtimes()) ? ready.remove(new Clause(module, file)) : null;
        return copy != null ? copy : environment.copies().of(bundle, file);
    }

    private List<Path> runtimes() {
        return Stream.of(RuntimeProvider.LIBRARY, TvmProvider.LIBRARY)
                .flatMap(soname -> environment.loaded(soname).stream())
                .toList();
    }

    /** Removes those that were not taken. */
    void close() {
        ready.values().forEach(LibraryCopy::close);
        ready.clear();
    }
}
