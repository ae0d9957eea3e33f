package org.backplane.embedded;

import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackplaneException;
import org.backplane.api.Setting;
import org.backplane.launcher.felix.BundleFile;
import org.backplane.launcher.felix.EmbeddedFelix;
import org.backplane.launcher.felix.StartSettings;
import org.backplane.launcher.felix.StateFolder;
import org.backplane.runtime.Log;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleException;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/** The framework behind one {@link Backplane}, set up to leave the application's JVM as it finds it. */
final class EmbeddedContainer {
    /** A resource, and not jars on the class path, so that it survives any way of packing an application. */
    private static final String BUNDLES = "bundles.zip";

    private final Map<String, String> settings;
    private volatile @Nullable StateFolder state;
    private volatile @Nullable EmbeddedFelix felix;

    private EmbeddedContainer(Map<String, String> settings) {
        this.settings = settings;
    }

    /** Starts on a new thread, from which the framework's threads inherit being daemons and nothing of the caller's. */
    static EmbeddedContainer start(Map<String, String> settings, List<BundleFile> furtherBundles) {
        EmbeddedContainer container = new EmbeddedContainer(settings);
        Thread.Builder thread =
                Thread.ofPlatform().name("Backplane start").daemon().inheritInheritableThreadLocals(false);
        try {
            CompletableFuture.runAsync(() -> container.open(furtherBundles), thread::start)
                    .join();
            return container;
        } catch (CompletionException e) {
            container.close();
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new BackplaneException(
                    "Backplane cannot start: " + requireNonNullElse(cause.getMessage(), cause.toString()), cause);
        }
    }

    private void open(List<BundleFile> furtherBundles) {
        try {
            StartSettings given = new StartSettings(settings);
            Optional<Path> etc = given.get(StartSettings.ETC).map(UserText::path);
            Optional<Path> deploy = given.get(StartSettings.DEPLOY).map(UserText::path);
            Optional<Path> stateFolder = given.state(etc).map(UserText::path);
            if (stateFolder.isPresent()) {
                state = StateFolder.claim(stateFolder.get(), StateFolder.Owner.APPLICATION);
            }
            SharedPackages shared = new SharedPackages(EmbeddedContainer.class.getClassLoader());
            Map<String, Object> properties = new HashMap<>(settings);
            properties.putAll(shared.frameworkProperties());
            // Felix would replace the JVM's URL handlers, which Spring Boot and Tomcat need for their own.
            properties.put("felix.service.urlhandlers", "false");
            properties.put("felix.log.logger", new FelixLog());
            EmbeddedFelix started = new EmbeddedFelix(properties);
            felix = started;
            started.context().addBundleListener(shared);

            List<BundleFile> bundles = new ArrayList<>(furtherBundles);
            bundles.addAll(packedBundles(etc.isPresent() || deploy.isPresent()));
            started.start(bundles, etc, deploy);
            warnOfMisspeltSettings();
        } catch (IOException | BundleException e) {
            throw new CompletionException(e);
        }
    }

    /** Returns the bundles in this jar, with those that watch folders if {@code managed}. */
    private static List<BundleFile> packedBundles(boolean managed) throws IOException {
        InputStream resource = EmbeddedContainer.class.getResourceAsStream(BUNDLES);
        if (resource == null) {
            throw new IOException("the application lacks the resource org/backplane/embedded/" + BUNDLES
                    + "\n  fix: keep all of backplane-embedded's resources when you pack it");
        }
        List<BundleFile> bundles = new ArrayList<>();
        try (ZipInputStream zip = new ZipInputStream(resource)) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                if (!entry.isDirectory() && (managed || !entry.getName().startsWith("managed/"))) {
                    byte[] jar = zip.readAllBytes();
                    bundles.add(new BundleFile("embedded:/" + entry.getName(), () -> new ByteArrayInputStream(jar)));
                }
            }
        }
        bundles.sort(Comparator.comparing(BundleFile::location));
        return bundles;
    }

    /** The resolver warns of unknown system properties, but cannot list the framework's. */
    private void warnOfMisspeltSettings() {
        List<String> known = Stream.concat(
                        Stream.of(StartSettings.ETC, StartSettings.DEPLOY),
                        service(BackendResolver.class).settings().stream().map(Setting::key))
                .toList();
        for (String key : settings.keySet()) {
            if (!known.contains(key)) {
                UserText.suggestion(key, known)
                        .ifPresent(near -> Log.get().log(Level.WARNING, key + " is not a setting" + near));
            }
        }
    }

    <T> T service(Class<T> type) {
        EmbeddedFelix running = felix;
        if (running == null || !running.isRunning()) {
            throw new IllegalStateException("Backplane has been closed");
        }
        ServiceReference<?>[] found;
        try {
            found = running.context().getAllServiceReferences(type.getName(), null);
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
        Object service = found == null
                ? null
                : running.context()
                        .getService(Stream.of(found)
                                .max(ServiceReference::compareTo)
                                .orElseThrow());
        if (service == null) {
            throw new IllegalArgumentException("no bundle declares the contract " + type.getName()
                    + "\n  fix: ask for an interface that is marked @Contract, and give its bundle to the builder");
        }
        if (!type.isInstance(service)) {
            throw new IllegalArgumentException(type.getName() + " is not shared with its bundle\n  fix: mark it"
                    + " @Contract, and have one class loader load both it and backplane-embedded");
        }
        return type.cast(service);
    }

    synchronized void close() {
        try (StateFolder _ = state;
                EmbeddedFelix _ = felix) {
            state = null;
            felix = null;
        } catch (IOException e) {
            Log.get().log(Level.WARNING, "the state folder was not released: " + e);
        }
    }
}
