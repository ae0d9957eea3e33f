package org.backplane.launcher.felix;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;

/** Tells the deployers which folders to watch. When a method returns, what was in those folders has taken effect. */
record DeployFolders(BundleContext context) {
    private static final String KEY = "felix.fileinstall.";
    private static final String DEPLOYERS = "org.backplane.deploy";

    /**
     * Returns the framework's properties for File Install, which only parses configurations here. It always watches one
     * folder, so it is given one that stays empty.
     */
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

    /** Call this before the resolver starts, since some libraries can be loaded only once. */
    void watchConfigurations(List<Path> folders) throws BundleException {
        for (Bundle bundle : context.getBundles()) {
            if (DEPLOYERS.equals(bundle.getSymbolicName())) {
                bundle.start();
            }
        }
        watch("configurations", folders);
    }

    /** Bundles come first, since one may replace the backend that loads kernels, or bring what a kernel needs. */
    void watchBundlesAndKernels(Path folder) throws BundleException {
        watch("bundles", List.of(folder));
        watch("kernels", List.of(folder));
    }

    /** The service is of JDK types, since the launcher shares no class with bundles. A deployer binds it at once. */
    private void watch(String kind, List<Path> folders) throws BundleException {
        CompletableFuture<Future<?>> firstRound = new CompletableFuture<>();
        Consumer<Future<?>> service = firstRound::complete;
        Map<String, Object> properties =
                Map.of("backplane.deploy.kind", kind, "backplane.deploy.folders", folders.toArray(Path[]::new));
        context.registerService(Consumer.class.getName(), service, FrameworkUtil.asDictionary(properties));
        try {
            if (firstRound.isDone()) {
                firstRound.get().get();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BundleException("interrupted while the " + kind + " in " + folders + " were deployed", e);
        } catch (ExecutionException e) {
            throw new BundleException("cannot watch " + folders + ": " + e.getCause(), e);
        }
    }
}
