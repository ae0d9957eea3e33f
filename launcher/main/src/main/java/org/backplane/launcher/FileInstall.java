package org.backplane.launcher;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Dictionary;
import java.util.Map;
import java.util.regex.Pattern;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/**
 * Tells Felix File Install which folders to watch.
 *
 * <p>It calls the bundle's factory itself, where Configuration Admin would do so later on another thread. So when
 * {@link #watch} returns, what was in the folder has taken effect.
 */
record FileInstall(BundleContext context, Path storage) {
    private static final String KEY = "felix.fileinstall.";
    private static final String FACTORY = "org.osgi.service.cm.ManagedServiceFactory";
    private static final String DEPLOYERS = "org.backplane.deploy";
    private static final Duration POLL = Duration.ofMillis(250);

    /** Returns the framework's properties. The bundle always watches one folder, so it is given one that stays empty. */
    static Map<String, String> properties(Path storage) {
        return Map.of(
                KEY + "dir",
                storage.resolve("unwatched").toString(),
                KEY + "tmpdir",
                storage.resolve("tmp").toString(),
                KEY + "poll",
                Long.toString(Duration.ofDays(1).toMillis()),
                KEY + "disableNio2",
                "true",
                // It holds a lock during the delay.
                KEY + "noInitialDelay",
                "true",
                KEY + "configEncoding",
                "UTF-8",
                KEY + "enableConfigSave",
                "false");
    }

    void watch(Path folder, Pattern names) throws BundleException {
        Map<String, String> watcher = Map.of(
                KEY + "dir",
                folder.toString(),
                KEY + "filter",
                names.pattern().replace("\\", "\\\\"),
                KEY + "subdir.mode",
                "skip",
                KEY + "tmpdir",
                storage.resolve("tmp").toString(),
                KEY + "poll",
                Long.toString(POLL.toMillis()),
                // Polling also sees changes on network file systems, and a folder that is made later.
                KEY + "disableNio2",
                "true",
                KEY + "noInitialDelay",
                "true",
                KEY + "log.level",
                "2");
        // First, since File Install leaves a file with the installer that took it.
        for (Bundle bundle : context.getBundles()) {
            if (DEPLOYERS.equals(bundle.getSymbolicName())) {
                bundle.start();
            }
        }
        try {
            ServiceReference<?>[] found =
                    context.getAllServiceReferences(FACTORY, "(service.pid=org.apache.felix.fileinstall)");
            if (found == null) {
                throw new BundleException("bundles/managed lacks File Install or Configuration Admin");
            }
            found[0].getBundle()
                    .loadClass(FACTORY)
                    .getMethod("updated", String.class, Dictionary.class)
                    .invoke(context.getService(found[0]), folder + " " + names, FrameworkUtil.asDictionary(watcher));
        } catch (InvalidSyntaxException | ReflectiveOperationException e) {
            throw new BundleException("cannot watch " + folder + ": " + requireNonNullElse(e.getCause(), e), e);
        }
    }
}
