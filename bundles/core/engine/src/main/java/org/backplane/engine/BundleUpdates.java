package org.backplane.engine;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.backplane.api.Finding;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.UpdateCheck;

/**
 * Follows the updates of bundles that a deployer supervises. Calls wait for a successor for as long as the deployer is at
 * work, and a new revision counts as failed if a backend that served from that bundle no longer does.
 */
final class BundleUpdates {
    private final BackendRegistry registry;
    private final Settings settings;

    /** For each bundle's id, until when its deployer may bring a successor. */
    private final Map<Long, AtomicReference<Deadline>> supervised = new ConcurrentHashMap<>();

    BundleUpdates(BackendRegistry registry, Settings settings) {
        this.registry = registry;
        this.settings = settings;
    }

    /** Returns until when the deployer that is updating a bundle now, if any, may bring a successor. */
    Supplier<Deadline> supervision(long bundleId) {
        AtomicReference<Deadline> until = supervised.getOrDefault(bundleId, new AtomicReference<>(Deadline.PASSED));
        return () -> requireNonNull(until.get());
    }

    UpdateCheck.Update begin(long bundleId) {
        List<Backend> own = registry.read(() -> registry.declared()
                .filter(backend -> backend.provider().orElseThrow().bundle().id() == bundleId)
                .toList());
        awaitLoads(own);
        List<Backend> serving = registry.read(() ->
                own.stream().filter(backend -> backend.serving().isPresent()).toList());
        // The drain, then a probe and a load of the new revision, and the same of the earlier one.
        AtomicReference<Deadline> until = new AtomicReference<>(
                Deadline.after(settings.drain().plus(settings.loadTimeout().multipliedBy(4))));
        supervised.put(bundleId, until);
        return new UpdateCheck.Update() {
            @Override
            public List<Finding> awaitFailures() {
                awaitLoads(serving);
                return registry.read(() -> serving.stream()
                        .filter(backend ->
                                backend.serving().isEmpty() && !backend.isDisabled() && !registry.isShuttingDown())
                        .flatMap(backend -> findingsOf(backend).stream())
                        .toList());
            }

            @Override
            public void close() {
                registry.update(() -> {
                    until.set(Deadline.PASSED);
                    supervised.remove(bundleId, until);
                });
            }
        };
    }

    private void awaitLoads(List<Backend> backends) {
        registry.awaitUntil(() -> backends.stream().noneMatch(Backend::isStarting));
    }

    private static List<Finding> findingsOf(Backend backend) {
        return backend.isDeclared()
                ? backend.findings()
                : List.of(new Finding(
                        Finding.Code.BACKEND_MISSING,
                        "it does not declare the backend " + backend.name(),
                        "if that is meant, delete the file first; otherwise correct the provider"));
    }
}
