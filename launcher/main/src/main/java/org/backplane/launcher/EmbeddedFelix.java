package org.backplane.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.launch.Framework;

/** A Felix framework with every bundle of a folder. Its storage is its own, so any number can run at once. */
final class EmbeddedFelix implements AutoCloseable {
    private final Framework framework;
    private final Path storage;

    private EmbeddedFelix(Path storage) {
        this.storage = storage;
        Map<String, String> properties = new HashMap<>(DeployFolders.properties(storage));
        properties.put(Constants.FRAMEWORK_STORAGE, storage.toString());
        // Gogo imports its own API, so it shares the launcher's copy.
        properties.put(Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA, "org.apache.felix.service.command;version=1.0.0");
        properties.put("gosh.args", "--nointeractive");
        this.framework = new org.apache.felix.framework.FrameworkFactory().newFramework(properties);
    }

    /** @param managed whether to follow the {@code etc} and {@code deploy} folders */
    static EmbeddedFelix start(Home home, boolean managed) throws IOException, BundleException {
        EmbeddedFelix felix = new EmbeddedFelix(Files.createTempDirectory("backplane-"));
        Runtime.getRuntime().addShutdownHook(new Thread(felix::close, "Backplane shutdown"));
        felix.framework.start();
        List<Path> jars = new ArrayList<>(home.bundles());
        if (managed) {
            jars.addAll(home.managedBundles());
        }
        List<Bundle> own = new ArrayList<>();
        List<Bundle> platform = new ArrayList<>();
        for (Path jar : jars) {
            try (InputStream content = Files.newInputStream(jar)) {
                Bundle bundle = felix.context().installBundle(jar.toUri().toString(), content);
                (jar.getFileName().toString().startsWith("org.") ? platform : own).add(bundle);
            }
        }
        DeployFolders folders = new DeployFolders(felix.context());
        start(platform);

        if (managed) {
            folders.watchConfigurations(List.of(home.etc(), home.deploy()));
        }
        start(own);
        if (managed) {
            folders.watchBundlesAndKernels(home.deploy());
        }
        return felix;
    }

    private static void start(List<Bundle> bundles) throws BundleException {
        for (Bundle bundle : bundles.reversed()) {
            bundle.start();
        }
    }

    void awaitStop() {
        try {
            framework.waitForStop(0);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    BundleContext context() {
        return framework.getBundleContext();
    }

    boolean isRunning() {
        return framework.getState() == Bundle.ACTIVE;
    }

    @Override
    public synchronized void close() {
        try {
            framework.stop();
            framework.waitForStop(0);
            if (Files.exists(storage)) {
                try (Stream<Path> files = Files.walk(storage)) {
                    for (Path file : files.toList().reversed()) {
                        Files.delete(file);
                    }
                }
            }
        } catch (BundleException | IOException e) {
            System.err.println("Backplane did not stop cleanly, and leaves " + storage + ": " + e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
