package org.backplane.engine;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.load.GenerationLoader;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.select.RouteTable;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.Threads;
import org.backplane.spi.Library;

/** Finds out whether a backend or a file would work, and changes nothing. */
final class Doctor {
    private interface Examination {
        List<Finding> findings() throws InterruptedException;
    }

    /** What a provider's own set-up or check can find, as against what is wrong with a file. */
    private static final Set<Finding.Code> OF_PROVIDERS = Set.of(
            Finding.Code.CHECK_FAILED,
            Finding.Code.NO_DEVICE,
            Finding.Code.MISSING_SYMBOL,
            Finding.Code.STUB_LIBRARY,
            Finding.Code.VERSION_MISMATCH,
            Finding.Code.BAD_SETTING);

    private final BackendRegistry registry;
    private final RouteTable routes;
    private final GenerationLoader loader;

    Doctor(BackendRegistry registry, RouteTable routes, GenerationLoader loader) {
        this.registry = registry;
        this.routes = routes;
        this.loader = loader;
    }

    Diagnosis examine(Path file, boolean run) {
        return diagnosis(() -> loader.diagnose(file, run));
    }

    Diagnosis examine(Backend backend, boolean run) {
        return diagnosis(registry.read(() -> {
            registry.awaitUntil(() -> !backend.isStarting());
            List<Finding> known = backend.findings();
            Optional<Library> library = backend.provider()
                    .flatMap(provider -> provider.declaration().library());
            Optional<List<BackendGeneration>> needs = backend.neededGenerations();
            if (library.isEmpty() || needs.isEmpty() || backend.isDisabled()) {
                return () -> known;
            }
            Optional<Path> file = backend.serving()
                    .flatMap(BackendGeneration::path)
                    .filter(Files::exists)
                    .or(backend::chosenFile);
            LoadRequest load = new LoadRequest(
                    0,
                    backend.provider().orElseThrow(),
                    LoadRequest.Cause.OPERATOR,
                    false,
                    Optional.empty(),
                    file,
                    Optional.empty(),
                    needs.get(),
                    Map.of(),
                    routes.following(backend.name()),
                    new CompletableFuture<>());
            List<Finding> ofProvider = backend.serving().isPresent()
                    ? List.of()
                    : known.stream()
                            .filter(each -> OF_PROVIDERS.contains(each.code()))
                            .toList();
            return () -> loader.diagnose(load, library.get(), run, ofProvider);
        }));
    }

    private static Diagnosis diagnosis(Examination examination) {
        try {
            return Diagnosis.of(examination.findings());
        } catch (BackendUnavailableException e) {
            return Diagnosis.of(e.findings());
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
    }
}
