package org.backplane.deploy;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.runtime.UpdateCheck;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.component.runtime.ServiceComponentRuntime;
import org.osgi.service.component.runtime.dto.ComponentConfigurationDTO;
import org.osgi.util.tracker.ServiceTracker;

/** Puts new revisions of bundles that depend on one another into service, and the earlier ones back if any fails. */
final class BundleUpdate {
    private final BundleContext system;
    private final Map<Bundle, BundleChange> changes;

    /** The changed bundles, and those that a refresh restarts with them. */
    private final Collection<Bundle> affected;

    /** {@code system} is the framework's own context, which stays valid when the deployer is among the affected. */
    BundleUpdate(BundleContext system, Map<Bundle, BundleChange> changes) {
        this.system = system;
        this.changes = changes;
        this.affected = system.getBundle().adapt(FrameworkWiring.class).getDependencyClosure(changes.keySet());
    }

    /** Returns why the new revisions do not work, in which case they are gone again. */
    List<Finding> run() throws BundleException, IOException {
        List<UpdateCheck.Update> checks = new ArrayList<>();
        try {
            for (Bundle bundle : affected) {
                // A first revision has nothing to fall back to, so its extenders report and retry it themselves.
                BundleChange change = changes.get(bundle);
                if (change == null
                        || change.replaced().isPresent()
                        || change.request().earlier().isPresent()) {
                    services(UpdateCheck.class).forEach(check -> checks.add(check.begin(bundle)));
                }
            }
            List<Finding> failures = apply();
            if (failures.isEmpty()) {
                checks.forEach(check -> failures.addAll(check.awaitFailures()));
            }
            if (!failures.isEmpty()) {
                revert();
                checks.forEach(UpdateCheck.Update::awaitFailures);
            }
            return failures;
        } finally {
            checks.forEach(UpdateCheck.Update::close);
        }
    }

    private List<Finding> apply() throws IOException {
        Set<String> failingBefore = failedComponents().keySet();
        List<Bundle> toStart = affected.stream()
                .filter(bundle -> changes.containsKey(bundle)
                        ? changes.get(bundle).jar().fragmentHost().isEmpty()
                        : bundle.getState() == Bundle.ACTIVE)
                .toList();
        List<Finding> failures = new ArrayList<>();
        Bundle current = system.getBundle();
        try {
            for (Map.Entry<Bundle, BundleChange> each : changes.entrySet()) {
                current = each.getKey();
                if (each.getValue().replaced().isPresent()) {
                    update(current, Optional.of(each.getValue().jar().snapshot().copy()));
                }
            }
            refresh(system, changes.keySet(), hosts());
            for (Bundle bundle : toStart) {
                current = bundle;
                start(bundle);
            }
        } catch (BundleException e) {
            failures.add(cannotStart(current.getSymbolicName(), String.valueOf(requireNonNullElse(e.getCause(), e))));
        }
        failedComponents().forEach((name, cause) -> {
            if (!failingBefore.contains(name)
                    && changes.values().stream()
                            .anyMatch(change -> change.replaced().isPresent())) {
                failures.add(cannotStart("the component " + name, cause));
            }
        });
        return failures;
    }

    private static Finding cannotStart(String subject, String cause) {
        return new Finding(Finding.Code.CHECK_FAILED, subject + " cannot start: " + cause, "correct that");
    }

    private void revert() throws BundleException, IOException {
        List<Bundle> hosts = hosts();
        for (Map.Entry<Bundle, BundleChange> each : changes.entrySet()) {
            if (each.getValue().replaced().isPresent()) {
                update(each.getKey(), each.getValue().earlier());
            } else {
                each.getKey().uninstall();
            }
        }
        refresh(system, changes.keySet(), hosts);
        affected.forEach(BundleUpdate::startIfWanted);
    }

    /** Stops the bundle first, or the framework would start it again and keep a failure of that to itself. */
    static void update(Bundle bundle, Optional<Path> content) throws BundleException, IOException {
        try {
            if (bundle.getState() == Bundle.ACTIVE) {
                bundle.stop(Bundle.STOP_TRANSIENT);
            }
        } catch (BundleException e) {
            Log.warn(bundle.getSymbolicName() + " failed as it stopped: " + requireNonNullElse(e.getCause(), e));
        }
        try (InputStream in = content.isPresent() ? Files.newInputStream(content.get()) : null) {
            bundle.update(in); // With null, from its location.
        }
    }

    /**
     * Starts a bundle, with a second try. Felix fails a start if another thread is resolving the same bundle, which is
     * then resolved. Resolving it here beforehand would in turn fail another thread's update of it.
     */
    private static void start(Bundle bundle) throws BundleException {
        try {
            bundle.start();
        } catch (BundleException e) {
            if (e.getType() != BundleException.RESOLVE_ERROR) {
                throw e;
            }
            bundle.start();
        }
    }

    /** Starts a bundle that an update or a lost import has stopped. The framework does not. */
    static void startIfWanted(Bundle bundle) {
        try {
            if ((bundle.getState() & (Bundle.INSTALLED | Bundle.RESOLVED)) != 0
                    && bundle.adapt(BundleStartLevel.class).isPersistentlyStarted()) {
                start(bundle);
            }
        } catch (BundleException e) {
            if (e.getType() != BundleException.RESOLVE_ERROR) {
                Log.warn(bundle.getSymbolicName() + " cannot start: " + requireNonNullElse(e.getCause(), e));
            }
        }
    }

    private List<Bundle> hosts() {
        List<String> names = changes.values().stream()
                .flatMap(change -> change.jar().fragmentHost().stream())
                .toList();
        return Stream.of(system.getBundles())
                .filter(bundle -> names.contains(bundle.getSymbolicName()))
                .toList();
    }

    /**
     * Moves importers off the old revisions of the changed bundles, and attaches fragments. A backend exports nothing, so
     * its update leaves none. Other bundles are left alone: refreshing one fails an update of it that is under way.
     */
    static void refresh(BundleContext system, Collection<Bundle> changed, List<Bundle> hosts) {
        FrameworkWiring wiring = system.getBundle().adapt(FrameworkWiring.class);
        List<Bundle> stale = Stream.concat(
                        hosts.stream(),
                        wiring.getRemovalPendingBundles().stream().filter(changed::contains))
                .toList();
        if (!stale.isEmpty()) {
            CompletableFuture<FrameworkEvent> refreshed = new CompletableFuture<>();
            wiring.refreshBundles(stale, refreshed::complete);
            refreshed.join();
        }
    }

    /** Returns the deepest cause of each failure to activate, by the component's name. */
    private Map<String, String> failedComponents() {
        Map<String, String> failed = new TreeMap<>();
        for (ServiceComponentRuntime runtime : services(ServiceComponentRuntime.class)) {
            runtime.getComponentDescriptionDTOs(affected.toArray(Bundle[]::new)).stream()
                    .flatMap(description -> runtime.getComponentConfigurationDTOs(description).stream())
                    .filter(component -> component.state == ComponentConfigurationDTO.FAILED_ACTIVATION)
                    .forEach(component ->
                            failed.put(component.description.name, deepestCause(String.valueOf(component.failure))));
        }
        return failed;
    }

    /** Declarative Services gives a failure only as the text of its stack trace. */
    private static String deepestCause(String trace) {
        return trace.replaceFirst("(?s).*\nCaused by: ", "").lines().findFirst().orElse("");
    }

    private <T> List<T> services(Class<T> type) {
        ServiceTracker<T, T> tracker = new ServiceTracker<>(system, type.getName(), null);
        tracker.open(true);
        try {
            return Stream.of(requireNonNullElse(tracker.getServices(), new Object[0]))
                    .filter(type::isInstance)
                    .map(type::cast)
                    .toList();
        } finally {
            tracker.close();
        }
    }
}
