package org.backplane.engine.isolation;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.GenerationStatus;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.GenerationOrigin;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;

/** Answers one program in a worker, and keeps the generations whose files it was given. It is thread-safe. */
final class EngineLink implements ParentEngine, AutoCloseable {
    private final BackendRegistry registry;
    private final Settings settings;

    /** Guarded by the registry's lock, as {@link #closed} is. */
    private final Set<BackendGeneration> kept = new HashSet<>();

    private boolean closed;

    EngineLink(BackendRegistry registry, Settings settings) {
        this.registry = registry;
        this.settings = settings;
    }

    @Override
    public Optional<String> setting(String key) {
        return settings.text(key);
    }

    @Override
    public Optional<Outcome> awaitBackend(String name) {
        return registry.read(() -> registry.declared()
                .filter(backend -> backend.name().equals(name))
                .findFirst()
                .map(this::awaitOutcome));
    }

    private Outcome awaitOutcome(Backend backend) {
        registry.awaitUntil(() -> !backend.isStarting());
        Optional<BackendGeneration> serving = backend.serving();
        if (serving.isPresent() && !closed && kept.add(serving.get())) {
            serving.get().retain();
        }
        List<GenerationOrigin> origins = serving.map(BackendGeneration::origins).orElse(List.of());
        return new Outcome(
                backend.status(false),
                origins.stream().map(GenerationOrigin::step).toList());
    }

    /** Returns whether one of those generations no longer serves. */
    boolean isOutdated() {
        return registry.read(() -> kept.stream().anyMatch(each -> each.state() != GenerationStatus.State.SERVING));
    }

    @Override
    public void close() {
        List<BackendGeneration> all = registry.read(() -> {
            List<BackendGeneration> copy = closed ? List.of() : List.copyOf(kept);
            closed = true;
            return copy;
        });
        all.forEach(BackendGeneration::release);
    }
}
