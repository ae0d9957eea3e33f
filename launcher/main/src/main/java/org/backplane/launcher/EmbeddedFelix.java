package org.backplane.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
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
        this.framework = new org.apache.felix.framework.FrameworkFactory()
                .newFramework(Map.of(
                        Constants.FRAMEWORK_STORAGE,
                        storage.toString(),
                        // Gogo imports its own API, so it shares the launcher's copy.
                        Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA,
                        "org.apache.felix.service.command;version=1.0.0",
                        "gosh.args",
                        "--nointeractive"));
    }

    static EmbeddedFelix start(Path home) throws IOException, BundleException {
        EmbeddedFelix felix = new EmbeddedFelix(Files.createTempDirectory("backplane-"));
        Runtime.getRuntime().addShutdownHook(new Thread(felix::close, "Backplane shutdown"));
        felix.framework.start();
        List<Bundle> bundles = new ArrayList<>();
        try (Stream<Path> files = Files.list(home.resolve("bundles"))) {
            // Backplane's own bundles sort first and start last, when Declarative Services and Gogo are up.
            for (Path jar : files.filter(file -> file.toString().endsWith(".jar"))
                    .sorted()
                    .toList()) {
                try (InputStream content = Files.newInputStream(jar)) {
                    bundles.add(felix.context().installBundle(jar.toUri().toString(), content));
                }
            }
        }
        for (Bundle bundle : bundles.reversed()) {
            bundle.start();
        }
        return felix;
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
