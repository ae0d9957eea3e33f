package org.backplane.engine;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.generation.BackendRegistration;
import org.backplane.engine.load.GenerationLoader;
import org.backplane.engine.load.LoadRequest;
import org.backplane.engine.monitor.Trace;
import org.backplane.engine.settings.KnownSettings;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.Log;
import org.backplane.runtime.Swap;

/**
 * One load of a backend, from the search for its library to the retirement of the generation that it replaces.
 * {@link Swap#run} calls the steps, in the order in which they stand here.
 */
final class BackendSwap implements Swap<BackendGeneration> {
    /** Ends a swap that has left the backend as it was. */
    private static final class NotSwapped extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private static final Set<Finding.Code> NOT_INSTALLED = Set.of(Finding.Code.NOT_FOUND, Finding.Code.UNSUPPORTED_OS);

    private final BackendRegistry registry;
    private final Settings settings;
    private final GenerationLoader loader;
    private final KnownSettings knownSettings;
    private final Backend backend;
    private final LoadRequest request;
    private LoadRequest.Outcome outcome = LoadRequest.Outcome.failure(List.of());

    BackendSwap(
            BackendRegistry registry,
            Settings settings,
            KnownSettings knownSettings,
            GenerationLoader loader,
            Backend backend,
            LoadRequest request) {
        this.registry = registry;
        this.settings = settings;
        this.knownSettings = knownSettings;
        this.loader = loader;
        this.backend = backend;
        this.request = request;
    }

    /** Swaps, and tells whoever waits for the request how that went. */
    void complete() {
        // After the update that started this, or the route to a need could still lead to its old library.
        registry.awaitUntil(() -> true);
        try {
            run();
        } catch (NotSwapped _) {
            recordFailure();
        } finally {
            request.done().complete(outcome.generation().isPresent() ? List.of() : outcome.findings());
        }
    }

    @Override
    public BackendGeneration load() {
        Trace.Span span = Trace.load(backend.name(), request.id());
        outcome = loader.load(request);
        span.end(outcome.generation()
                .map(generation -> ("loaded " + Trace.library(generation.info())).strip())
                .orElseGet(() -> Trace.outcome(outcome.findings(), "cancelled")));
        return outcome.generation().orElseThrow(NotSwapped::new);
    }

    @Override
    public Optional<BackendGeneration> publish(BackendGeneration next) {
        Optional<BackendGeneration> old;
        try {
            // The update also points the routes at the new generation.
            old = registry.updateAndGet(() -> {
                if (isCancelled()) {
                    throw new NotSwapped();
                }
                Optional<BackendGeneration> serving = backend.serving();
                next.lifecycle().onChange(() -> registry.update(() -> {}));
                backend.serve(next, outcome);
                serving.ifPresent(each -> each.lifecycle().markDraining());
                return serving;
            });
        } catch (NotSwapped e) {
            next.discard();
            throw e;
        }
        old.ifPresent(BackendGeneration::traceDrain);
        return old;
    }

    @Override
    public void announce(BackendGeneration next, Optional<BackendGeneration> old) {
        Trace.serves(next.id(), next.info(), old.map(BackendGeneration::info));
        if (!outcome.refusal().isEmpty()) {
            warn(" keeps its library", outcome.refusal());
        }
        knownSettings.opened(backend.name());
        registry.read(backend::registration).ifPresent(BackendRegistration::publish);
        loader.served();
    }

    private boolean isCancelled() {
        return backend.load().filter(request::isSameAttempt).isEmpty();
    }

    private void recordFailure() {
        boolean matters = registry.updateAndGet(() -> {
            if (isCancelled()) {
                return false;
            }
            backend.failLoad(outcome);
            // A shutdown ends the probes that are running, which says nothing about their libraries.
            return !registry.isShuttingDown();
        });
        if (!matters) {
            return;
        }
        Optional<BackendGeneration> kept = registry.read(backend::serving);
        boolean reconfigured = request.cause() == LoadRequest.Cause.SETTINGS;
        if (reconfigured) {
            kept.flatMap(BackendGeneration::path).ifPresent(file -> settings.keepLibrary(backend.name(), file));
        }
        boolean named = reconfigured
                || settings.text(Settings.libraryKey(backend.name())).isPresent();
        // A library that nobody has named and that is not installed is no news.
        if (kept.isPresent()
                || named
                || !outcome.findings().stream().map(Finding::code).allMatch(NOT_INSTALLED::contains)) {
            warn(kept.isPresent() ? " keeps its library" : " cannot load", outcome.findings());
        }
    }

    /** An operator has the findings from the command, so only other loads are logged. */
    private void warn(String what, List<Finding> findings) {
        if (!request.byOperator()) {
            Log.warn(requireNonNull(new BackendUnavailableException(backend.name() + what, findings).getMessage()));
        }
    }
}
