package org.backplane.deploy;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.backplane.runtime.Log;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;

/**
 * Installs, updates and uninstalls the jars that File Install finds.
 *
 * <p>File Install can do that itself. But when a copy over a deployed jar stalls, it sees a file that is no bundle and
 * uninstalls the one that serves. Here that bundle stays until the file is whole.
 */
@Component(immediate = true)
public final class BundleDeployer implements ArtifactInstaller {
    private final BundleContext context;
    private final Set<Path> seen = new HashSet<>();
    private final Map<Path, Bundle> deployed = new HashMap<>();
    private final Set<Bundle> toStart = new LinkedHashSet<>();

    /** Files whose bundle another file has. File Install would not report them again when that one goes. */
    private final Set<Path> duplicates = new LinkedHashSet<>();

    @Activate
    public BundleDeployer(BundleContext context) {
        this.context = context;
    }

    @Override
    public boolean canHandle(File file) {
        return !file.getName().startsWith(".")
                && file.getName().toLowerCase(Locale.ROOT).endsWith(".jar");
    }

    @Override
    public void install(File file) {
        update(file);
    }

    @Override
    public synchronized void update(File file) {
        Path path = file.toPath();
        seen.add(path);
        duplicates.remove(path);
        try {
            deploy(path, BundleJar.of(path, context.getDataFile("incoming.jar").toPath()));
            Log.get().log(Level.INFO, path + " is deployed");
        } catch (IOException e) {
            Log.get()
                    .log(
                            Level.WARNING,
                            path + " is not a whole jar (" + e.getMessage() + "): waiting for it to change");
        } catch (BundleException e) {
            String fix = "";
            if (e.getType() == BundleException.DUPLICATE_BUNDLE_ERROR) {
                duplicates.add(path);
                fix = ". Another file has this bundle: delete one of the two";
            }
            Log.get().log(Level.WARNING, path + " cannot be deployed: " + e.getMessage() + fix);
        }
        // A bundle may come before one that it imports from, so a failure is news only after the folder's last jar.
        File[] jars = requireNonNullElse(file.getParentFile().listFiles(this::canHandle), new File[0]);
        startAll(Stream.of(jars).filter(File::isFile).map(File::toPath).allMatch(seen::contains));
    }

    private void deploy(Path path, BundleJar jar) throws IOException, BundleException {
        Bundle bundle = Optional.ofNullable(deployed.get(path))
                .filter(each -> each.getState() != Bundle.UNINSTALLED)
                .or(() -> Optional.ofNullable(context.getBundle(location(path))))
                .or(() -> named(jar.symbolicName())
                        .filter(each -> !deployed.containsValue(each))
                        .findFirst())
                .orElse(null);
        try (InputStream content = Files.newInputStream(jar.copy())) {
            if (bundle == null) {
                bundle = context.installBundle(location(path), content);
            } else {
                bundle.update(content);
            }
        } finally {
            Files.delete(jar.copy());
        }
        deployed.put(path, bundle);
        if (jar.fragmentHost().isEmpty()) {
            toStart.add(bundle);
        }
        refresh(jar.fragmentHost().stream().flatMap(this::named));
    }

    @Override
    public synchronized void uninstall(File file) throws BundleException {
        Path path = file.toPath();
        seen.remove(path);
        duplicates.remove(path);
        Bundle bundle = deployed.containsKey(path) ? deployed.remove(path) : context.getBundle(location(path));
        if (bundle == null || bundle.getState() == Bundle.UNINSTALLED) {
            return;
        }
        toStart.remove(bundle);
        if (bundle.getLocation().equals(location(path))) {
            bundle.uninstall();
        } else {
            bundle.update(); // The file had replaced a bundle of the distribution, which now comes back.
        }
        Log.get().log(Level.INFO, path + " is withdrawn");
        refresh(Stream.empty());
        for (Path twin : List.copyOf(duplicates)) {
            if (Files.exists(twin)) {
                update(twin.toFile());
            }
        }
    }

    private synchronized void startAll(boolean report) {
        Set<Bundle> due = new LinkedHashSet<>(toStart);
        Stream.of(context.getBundles()).filter(BundleDeployer::isStranded).forEach(due::add);
        for (Bundle bundle : due) {
            try {
                if (bundle.getState() != Bundle.UNINSTALLED) {
                    bundle.start();
                }
                toStart.remove(bundle);
            } catch (BundleException e) {
                if (report) {
                    String cause = e.getCause() == null ? "" : ": " + e.getCause();
                    Log.get().log(Level.WARNING, bundle.getSymbolicName() + " cannot start: " + e.getMessage() + cause);
                }
            }
        }
    }

    /** A refresh stops a bundle whose import has gone, and the framework does not start it when that comes back. */
    private static boolean isStranded(Bundle bundle) {
        BundleStartLevel level = bundle.adapt(BundleStartLevel.class);
        return bundle.getState() == Bundle.INSTALLED && level != null && level.isPersistentlyStarted();
    }

    /** Moves importers off old revisions. A backend exports nothing, so its update leaves none. */
    private void refresh(Stream<Bundle> hosts) {
        FrameworkWiring framework =
                context.getBundle(Constants.SYSTEM_BUNDLE_ID).adapt(FrameworkWiring.class);
        List<Bundle> stale = Stream.concat(hosts, framework.getRemovalPendingBundles().stream())
                .toList();
        if (!stale.isEmpty()) {
            framework.refreshBundles(stale, _ -> startAll(false));
        }
    }

    private Stream<Bundle> named(String symbolicName) {
        return Stream.of(context.getBundles()).filter(bundle -> symbolicName.equals(bundle.getSymbolicName()));
    }

    private static String location(Path file) {
        return file.toUri().toString();
    }
}
