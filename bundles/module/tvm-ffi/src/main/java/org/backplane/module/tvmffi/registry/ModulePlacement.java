package org.backplane.module.tvmffi.registry;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.module.tvmffi.environment.RuntimeProvider;
import org.backplane.module.tvmffi.library.ContextSymbols;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Workers;

/** Decides whether a module is loaded in this process or in a worker. */
public record ModulePlacement(Workers workers) {
    /** A module that has no name is isolated only where all are. All are where their runtime is. */
    boolean isolates(String name) {
        return workers.isolates("module:" + (name.isEmpty() ? "*" : name)) || workers.isolates(RuntimeProvider.NAME);
    }

    /** Loads a library. The name is empty for a module that has none. */
    ModuleGeneration load(ContextSymbols symbols, String name, String source, Supplier<LibraryCopy> copier) {
        return isolates(name)
                ? ModuleGeneration.inWorker(symbols, workers, name, source, Optional.of(copier.get()), new byte[0])
                : ModuleGeneration.of(symbols, name, source, copier);
    }

    ModuleGeneration parse(ContextSymbols symbols, byte[] libraryBin) {
        return isolates("")
                ? ModuleGeneration.inWorker(
                        symbols, workers, "", ModuleGeneration.BYTES, Optional.empty(), libraryBin.clone())
                : ModuleGeneration.of(symbols, libraryBin);
    }

    /** Returns whether a generation is elsewhere than the setting says, or has a runtime that was swapped. */
    boolean isMisplaced(String name, ModuleGeneration generation) {
        return generation.code() instanceof IsolatedCode isolated
                ? !isolates(name) || isolated.isOutdated()
                : isolates(name);
    }

    /** Returns a backend's status as this process's own modules must see it: one in a worker is of no use to them. */
    public static BackendStatus seenFromThisProcess(BackendStatus backend) {
        if (backend.generations().stream().noneMatch(ModulePlacement::servesInWorker)) {
            return backend;
        }
        Finding finding = new Finding(
                Finding.Code.CANNOT_ISOLATE,
                backend.name() + " is in workers, and this needs it in the JVM itself",
                "take " + backend.name() + " out of backplane.isolate");
        return new BackendStatus(
                backend.name(),
                backend.contracts(),
                BackendStatus.State.UNAVAILABLE,
                false,
                Optional.empty(),
                Optional.empty(),
                List.of(finding),
                backend.tried(),
                backend.symbols(),
                backend.generations());
    }

    private static boolean servesInWorker(GenerationStatus generation) {
        return generation.state() == GenerationStatus.State.SERVING
                && generation.pid().isPresent();
    }
}
