package org.backplane.deploy;

import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Dictionary;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.backplane.api.Finding;
import org.backplane.deploy.folder.Refusal;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.launch.FrameworkFactory;
import org.osgi.framework.wiring.FrameworkWiring;

/**
 * Finds out whether bundles would resolve, and all others still would, without touching the running framework. It
 * rehearses the changes in a second one, which has only the manifests and starts nothing.
 */
final class TrialFramework {
    /** All that resolving depends on. */
    @SuppressWarnings("deprecation") // Older bundles have that header for the JDK.
    private static final List<String> HEADERS = List.of(
            Constants.BUNDLE_MANIFESTVERSION,
            Constants.BUNDLE_SYMBOLICNAME,
            Constants.BUNDLE_VERSION,
            Constants.IMPORT_PACKAGE,
            Constants.EXPORT_PACKAGE,
            Constants.REQUIRE_BUNDLE,
            Constants.FRAGMENT_HOST,
            Constants.REQUIRE_CAPABILITY,
            Constants.PROVIDE_CAPABILITY,
            Constants.BUNDLE_REQUIREDEXECUTIONENVIRONMENT);

    private static final List<String> INHERITED = List.of(
            Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA,
            Constants.FRAMEWORK_SYSTEMCAPABILITIES_EXTRA,
            Constants.FRAMEWORK_BSNVERSION);

    private final BundleContext running;
    private final Path storage;

    TrialFramework(BundleContext running, Path storage) {
        this.running = running;
        this.storage = storage;
    }

    /** Refuses the changes that would not work, and returns the rest, which work together. */
    List<BundleChange> accept(List<BundleChange> changes) throws BundleException, IOException, InterruptedException {
        List<BundleChange> rest = new ArrayList<>(changes);
        while (!rest.isEmpty()) {
            Map<BundleChange, Refusal> refused = rehearse(rest);
            if (refused.isEmpty()) {
                break;
            }
            refused.forEach(BundleChange::refuse);
            rest.removeAll(refused.keySet());
        }
        return rest;
    }

    private Map<BundleChange, Refusal> rehearse(List<BundleChange> changes)
            throws BundleException, IOException, InterruptedException {
        Map<String, String> properties = new HashMap<>(Map.of(
                // The threads of Felix's parallel resolver would outlive the trial by a minute.
                "felix.resolver.parallelism",
                "1",
                Constants.FRAMEWORK_STORAGE,
                storage.toString(),
                Constants.FRAMEWORK_STORAGE_CLEAN,
                Constants.FRAMEWORK_STORAGE_CLEAN_ONFIRSTINIT,
                "felix.service.urlhandlers",
                "false",
                "felix.log.level",
                "0"));
        INHERITED.forEach(key -> properties.compute(key, (_, _) -> running.getProperty(key)));
        Framework trial = ServiceLoader.load(FrameworkFactory.class, Bundle.class.getClassLoader())
                .findFirst()
                .orElseThrow()
                .newFramework(properties);
        trial.init();
        try {
            return rehearse(changes, trial);
        } finally {
            trial.stop();
            trial.waitForStop(0);
        }
    }

    private Map<BundleChange, Refusal> rehearse(List<BundleChange> changes, Framework trial)
            throws BundleException, IOException {
        List<Bundle> replaced =
                changes.stream().flatMap(change -> change.replaced().stream()).toList();
        Map<Bundle, Bundle> twins = new HashMap<>();
        for (Bundle bundle : running.getBundles()) {
            if (bundle.getBundleId() != Constants.SYSTEM_BUNDLE_ID && !replaced.contains(bundle)) {
                twins.put(bundle, trial.getBundleContext().installBundle(bundle.getLocation(), manifestOf(bundle)));
            }
        }
        Map<BundleChange, Refusal> refused = new HashMap<>();
        Map<BundleChange, Bundle> added = new HashMap<>();
        for (BundleChange change : changes) {
            try (InputStream content = change.jar().open()) {
                added.put(change, trial.getBundleContext().installBundle("trial:" + change.file(), content));
            } catch (BundleException | RuntimeException e) {
                refused.put(change, cannotInstall(change, e));
            }
        }
        if (!refused.isEmpty()) {
            return refused;
        }
        trial.adapt(FrameworkWiring.class).resolveBundles(null);
        added.forEach((change, twin) -> {
            if (twin.getState() == Bundle.INSTALLED) {
                refused.put(
                        change,
                        unresolved(
                                change,
                                "it cannot resolve: " + whyUnresolved(twin),
                                "deploy the bundle that provides that, or correct the manifest"));
            }
        });
        if (refused.isEmpty()) {
            twins.forEach((bundle, twin) -> {
                if (bundle.getState() >= Bundle.RESOLVED && twin.getState() == Bundle.INSTALLED) {
                    changes.stream()
                            .filter(change -> isNeededBy(change, bundle))
                            .forEach(change -> refused.put(
                                    change,
                                    unresolved(
                                            change,
                                            bundle.getSymbolicName() + " would no longer resolve: "
                                                    + whyUnresolved(twin),
                                            "keep what that bundle needs, or deploy a build of it that fits")));
                }
            });
        }
        return refused;
    }

    private boolean isNeededBy(BundleChange change, Bundle bundle) {
        return running.getBundle()
                .adapt(FrameworkWiring.class)
                .getDependencyClosure(change.replaced().stream().toList())
                .contains(bundle);
    }

    private static InputStream manifestOf(Bundle bundle) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        Dictionary<String, String> headers = bundle.getHeaders("");
        HEADERS.stream()
                .filter(name -> headers.get(name) != null)
                .forEach(name -> manifest.getMainAttributes().putValue(name, headers.get(name)));
        ByteArrayOutputStream jar = new ByteArrayOutputStream();
        new JarOutputStream(jar, manifest).close();
        return new ByteArrayInputStream(jar.toByteArray());
    }

    private static Refusal cannotInstall(BundleChange change, Exception failure) {
        if (failure instanceof BundleException e && e.getType() == BundleException.DUPLICATE_BUNDLE_ERROR) {
            return unresolved(
                    change, "another file has this version of " + change.jar().symbolicName(), "delete one of the two");
        }
        return BundleJar.malformed(
                change.jar().snapshot(),
                "its manifest is wrong: "
                        + requireNonNullElse(failure.getCause(), failure).getMessage(),
                "correct that header, or build it with bnd");
    }

    private static Refusal unresolved(BundleChange change, String cause, String fix) {
        return Refusal.of(
                change.file(),
                List.of(new Finding(Finding.Code.MISSING_DEPENDENCY, cause, fix)),
                Refusal.Retry.ON_ANY_CHANGE);
    }

    /** The framework gives its resolver's reason only to whoever asks the bundle for a class. */
    private static String whyUnresolved(Bundle twin) {
        try {
            twin.loadClass(Object.class.getName());
            return "the framework gives no reason";
        } catch (ClassNotFoundException e) {
            // Without the trial's own bundle ids, which would mislead, and the list that repeats the requirement.
            return String.valueOf(requireNonNullElse(e.getCause(), e).getMessage())
                    .replaceAll(" ?\\[\\d+]\\(R [\\d.]+\\)| Unresolved requirements: .*", "")
                    .replaceFirst("^Unable to resolve \\S+ ", "");
        }
    }
}
