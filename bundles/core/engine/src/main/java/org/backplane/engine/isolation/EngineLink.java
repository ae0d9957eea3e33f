package org.backplane.engine.isolation;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.GenerationOrigin;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;

/** Answers one program in a worker, and keeps the generations whose files it was given. It is thread-safe. */
final class EngineLink implements ParentEngine, AutoCloseable {
    /** What the worker's process was told of a backend: the id of the generation that served, if one did. */
    private record Answer(Optional<Long> generation, Runnable endLease) {}

    private final BackendRegistry registry;
    private final Settings settings;

    /** Guarded by the registry's lock, as {@link #closed} is. */
    private final Map<Backend, Answer> answers = new HashMap<>();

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
        if (!closed) {
            Runnable endLease = serving.map(BackendGeneration::lease).orElse(() -> {});
            Answer earlier = answers.put(backend, new Answer(serving.map(BackendGeneration::id), endLease));
            if (earlier != null) {
                earlier.endLease().run();
            }
        }
        List<GenerationOrigin> origins = serving.map(BackendGeneration::origins).orElse(List.of());
        return new Outcome(
                backend.status(false),
                origins.stream().map(GenerationOrigin::step).toList());
    }

    /** Returns whether another generation serves now. A backend that has left takes nothing away from the worker. */
    boolean isOutdated() {
        return registry.read(() -> answers.entrySet().stream().anyMatch(each -> {
            Optional<Long> serving = each.getKey().serving().map(BackendGeneration::id);
            return serving.isPresent() && !serving.equals(each.getValue().generation());
        }));
    }

    @Override
    public void close() {
        List<Answer> all = registry.read(() -> {
            closed = true;
            return List.copyOf(answers.values());
        });
        all.forEach(answer -> answer.endLease().run());
    }
}
