package org.backplane.engine;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.engine.select.RouteTable;
import org.backplane.engine.settings.Settings;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.Threads;

/** Makes running backends follow a change of their settings, and the commands that override those. */
final class Reconfiguration {
    private final BackendRegistry registry;
    private final RouteTable routes;
    private final Settings settings;
    private final BackendManager manager;

    Reconfiguration(BackendRegistry registry, RouteTable routes, Settings settings, BackendManager manager) {
        this.registry = registry;
        this.routes = routes;
        this.settings = settings;
        this.manager = manager;
    }

    /** Starts all that follows from a new configuration, and waits for none of it. */
    void apply(Map<String, String> configuration) {
        Set<String> isolated = registry.read(this::isolatedBackends);
        Set<String> changed = settings.configure(configuration);
        registry.update(() -> {
            if (changed.contains(Settings.PREFER)) {
                routes.setPreference(settings.preference());
            }
            // Also for a backend whose bundle is away, as during an update.
            registry.all()
                    .filter(backend -> changed.contains(Settings.libraryKey(backend.name())))
                    .forEach(Backend::forgetChosenFile);
            registry.declared().forEach(backend -> follow(backend, changed));
            if (changed.contains(Settings.ISOLATE)) {
                Set<String> now = isolatedBackends();
                registry.declared()
                        .filter(backend -> isolated.contains(backend.name()) != now.contains(backend.name()))
                        .forEach(Backend::reconfigure);
            }
        });
    }

    private Set<String> isolatedBackends() {
        return registry.declared()
                .filter(backend ->
                        settings.isolates(backend.provider().orElseThrow().declaration()))
                .map(Backend::name)
                .collect(toSet());
    }

    private void follow(Backend backend, Set<String> changed) {
        String enabledKey = Settings.enabledKey(backend.name());
        String libraryKey = Settings.libraryKey(backend.name());
        if (changed.contains(enabledKey)) {
            if (settings.isEnabled(backend.name())) {
                backend.setEnabled(true);
            } else if (!backend.isDisabled()) {
                Threads.start("disable " + backend.name(), () -> manager.disable(backend));
            }
        }

        boolean searches =
                backend.provider().flatMap(each -> each.declaration().library()).isPresent()
                        && backend.chosenFile().isEmpty()
                        && settings.text(libraryKey).isEmpty();
        boolean ownChanged = changed.stream()
                .anyMatch(key -> key.startsWith("backplane." + backend.name() + ".")
                        && !key.equals(enabledKey)
                        && isRead(backend, key));
        if (ownChanged || (searches && changed.contains(Settings.LIBRARY_PATH))) {
            backend.reconfigure();
        }
    }

    /** A mistyped key must not cost a swap. */
    private boolean isRead(Backend backend, String key) {
        return key.equals(Settings.libraryKey(backend.name()))
                || settings.askedKeys().contains(key);
    }

    void setEnabled(Backend backend, boolean enabled) {
        settings.choose(Settings.enabledKey(backend.name()), Boolean.toString(enabled));
        if (enabled) {
            registry.update(() -> {
                // An edit of the setting may have come in between.
                if (settings.isEnabled(backend.name())) {
                    backend.setEnabled(true);
                }
            });
        } else {
            manager.disable(backend);
        }
    }

    synchronized void prefer(Backend backend) {
        settings.choose(
                Settings.PREFER,
                Stream.concat(Stream.of(backend.name()), settings.preference().stream())
                        .distinct()
                        .collect(joining(",")));
        registry.update(() -> routes.prefer(backend));
    }
}
