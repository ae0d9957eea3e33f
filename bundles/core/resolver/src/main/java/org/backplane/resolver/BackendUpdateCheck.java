package org.backplane.resolver;

import java.util.List;
import org.backplane.api.Finding;
import org.backplane.runtime.UpdateCheck;
import org.osgi.framework.Bundle;

/** Counts a bundle's new revision as failed if a backend that served from that bundle no longer does. */
record BackendUpdateCheck(Registry registry, Settings settings) implements UpdateCheck {
    @Override
    public Update begin(Bundle bundle) {
        List<Backend> own = registry.read(() -> registry.declared()
                .filter(backend -> backend.provider().orElseThrow().bundle().equals(bundle))
                .toList());
        awaitLoads(own);
        List<Backend> serving = registry.read(() ->
                own.stream().filter(backend -> backend.serving().isPresent()).toList());
        // The drain, then a probe and a load of the new revision, and the same of the earlier one.
        Runnable end = registry.supervise(
                bundle.getBundleId(),
                settings.drain().plus(settings.loadTimeout().multipliedBy(4)));
        return new Update() {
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
                end.run();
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
