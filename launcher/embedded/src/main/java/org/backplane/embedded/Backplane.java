package org.backplane.embedded;

import static java.util.Objects.requireNonNull;

import java.io.FileNotFoundException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.launcher.felix.BundleFile;
import org.backplane.launcher.felix.StartSettings;

/**
 * Backplane inside a plain Java program, with every backend of the distribution. It is thread-safe.
 *
 * {@snippet :
 * try (Backplane backplane = Backplane.start()) {
 *     Modules modules = backplane.get(Modules.class);
 * }
 * }
 *
 * <p>The JVM needs {@code --enable-native-access=ALL-UNNAMED}. Messages go to the {@link System.Logger} named {@code
 * org.backplane}. Its threads do not keep the JVM alive, and it adds no shutdown hook: the application closes it, once
 * its own callers have stopped.
 */
public final class Backplane implements AutoCloseable {
    private final EmbeddedContainer container;

    private Backplane(EmbeddedContainer container) {
        this.container = container;
    }

    /**
     * Starts with the settings in the system properties and the environment.
     *
     * @throws BackplaneException as {@link Builder#start()} does
     */
    public static Backplane start() {
        return builder().start();
    }

    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns a contract's lasting service, or the {@link BackendResolver}. Keep it: it stays the same across swaps and
     * updates. While no backend is available, its methods throw {@link BackendUnavailableException} with the reason.
     *
     * @throws IllegalArgumentException if no bundle declares the contract
     * @throws IllegalStateException if this has been closed
     */
    public <T> T get(Class<T> contract) {
        return container.service(requireNonNull(contract, "contract"));
    }

    /**
     * Lets running calls finish, for at most {@code backplane.swap.drain} for each backend, closes the live objects and
     * unloads the libraries. A second call does nothing.
     */
    @Override
    public void close() {
        container.close();
    }

    /** What to start with. One builder can start Backplane any number of times. It is not thread-safe. */
    public static final class Builder {
        private final Map<String, String> settings = new LinkedHashMap<>();
        private final List<BundleFile> bundles = new ArrayList<>();

        private Builder() {}

        /**
         * Gives a setting, such as {@code backplane.library.path}. It comes before system properties and the
         * environment, and after a file in the folder of {@link #etc}.
         */
        public Builder setting(String key, String value) {
            String name = key.strip();
            String lowerCase = name.toLowerCase(Locale.ROOT);
            settings.put(lowerCase.startsWith("backplane.") ? lowerCase : name, requireNonNull(value, key));
            return this;
        }

        /** Gives each entry as a {@link #setting}. */
        public Builder settings(Map<String, String> settings) {
            settings.forEach(this::setting);
            return this;
        }

        /**
         * Watches a folder as the server does its {@code deploy}: kernels and bundles that are copied there are loaded
         * and swapped. It need not exist yet. The default is the setting {@code backplane.deploy}, or none.
         */
        public Builder deploy(Path folder) {
            return setting(StartSettings.DEPLOY, folder.toAbsolutePath().toString());
        }

        /**
         * Follows the file {@code org.backplane.cfg} in a folder, as the server does in its {@code etc}. The default is
         * the setting {@code backplane.etc}, or none.
         */
        public Builder etc(Path folder) {
            return setting(StartSettings.ETC, folder.toAbsolutePath().toString());
        }

        /**
         * Adds a bundle, such as a backend. To {@link Backplane#get} a contract of your own, add its bundle here or to
         * the deploy folder, and have it on the class path too.
         */
        public Builder bundle(Path jar) {
            bundles.add(new BundleFile(jar.toUri().toString(), () -> {
                if (!Files.isRegularFile(jar)) {
                    throw new FileNotFoundException(
                            "the bundle " + jar.toAbsolutePath() + " is not a file\n  fix: give the path of its jar");
                }
                return Files.newInputStream(jar);
            }));
            return this;
        }

        /** Adds a bundle as {@link #bundle(Path)} does, for one that is a resource of the application. */
        public Builder bundle(URL jar) {
            bundles.add(new BundleFile(requireNonNull(jar, "the bundle's URL").toString(), jar::openStream));
            return this;
        }

        /**
         * Starts Backplane. On return, what the folders hold has been deployed. Backends may still be loading, and a
         * call waits for its backend. One that cannot load is no failure here.
         *
         * @throws BackplaneException if a bundle cannot start, or something else owns {@code backplane.state}. Nothing
         *     is left running then.
         */
        public Backplane start() {
            return new Backplane(EmbeddedContainer.start(Map.copyOf(settings), List.copyOf(bundles)));
        }
    }
}
