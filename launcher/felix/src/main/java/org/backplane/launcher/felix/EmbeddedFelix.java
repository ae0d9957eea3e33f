package org.backplane.launcher.felix;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.launch.Framework;

/** A Felix framework with a storage of its own, so that any number can run at once. */
public final class EmbeddedFelix implements AutoCloseable {
    private final TemporaryStorage storage;
    private final Framework framework;
    private final BundleContext context;
    private boolean closed;

    /** Starts the framework with no bundle. */
    public EmbeddedFelix(Map<String, ?> properties) throws IOException, BundleException {
        storage = TemporaryStorage.create();
        Map<String, Object> all = new HashMap<>(DeployFolders.properties(storage.path()));
        // The threads of Felix's parallel resolver would outlive the framework by a minute.
        all.put("felix.resolver.parallelism", "1");
        all.putAll(properties);
        all.put(Constants.FRAMEWORK_STORAGE, storage.path().toString());
        try {
            framework = new org.apache.felix.framework.Felix(all);
            framework.start();
        } catch (BundleException | RuntimeException e) {
            storage.close();
            throw e;
        }
        context = framework.getBundleContext();
    }

    /** Installs and starts the bundles. On return, what the folders hold has taken effect, and they are watched. */
    public void start(List<BundleFile> bundles, Optional<Path> etc, Optional<Path> deploy)
            throws IOException, BundleException {
        List<Bundle> own = new ArrayList<>();
        List<Bundle> platform = new ArrayList<>();
        for (BundleFile file : bundles) {
            (file.isPlatform() ? platform : own).add(install(file));
        }
        DeployFolders folders = new DeployFolders(context);
        start(platform);
        if (etc.isPresent() || deploy.isPresent()) {
            folders.watchConfigurations(
                    Stream.concat(etc.stream(), deploy.stream()).toList());
        }
        start(own);
        if (deploy.isPresent()) {
            folders.watchBundlesAndKernels(deploy.get());
        }
    }

    private Bundle install(BundleFile file) throws IOException, BundleException {
        try (InputStream content = file.content().open()) {
            return context.installBundle(file.location(), content);
        } catch (BundleException e) {
            throw new BundleException(
                    file.location() + " cannot be installed: " + (e.getCause() == null ? e.getMessage() : e.getCause()),
                    e);
        }
    }

    private static void start(List<Bundle> bundles) throws BundleException {
        for (Bundle bundle : bundles.reversed()) {
            if (bundle.getHeaders("").get(Constants.FRAGMENT_HOST) == null) {
                bundle.start();
            }
        }
    }

    /** Has the JVM's exit close it, as after SIGTERM or Ctrl-C. */
    public void closeAtExit() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "Backplane shutdown"));
    }

    public void awaitStop() throws InterruptedException {
        framework.waitForStop(0);
    }

    private void awaitStopUninterruptibly() {
        boolean interrupted = false;
        while (true) {
            try {
                awaitStop();
                break;
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public BundleContext context() {
        return context;
    }

    public boolean isRunning() {
        return framework.getState() == Bundle.ACTIVE;
    }

    /** Stops the framework and removes its storage. Any thread may call it, also during {@link #start}. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (storage) {
            framework.stop();
            awaitStopUninterruptibly();
        } catch (BundleException | IOException e) {
            System.err.println("Backplane did not stop cleanly, and leaves " + storage.path() + ": " + e);
        }
    }
}
