package org.backplane.launcher;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.launcher.felix.BundleFile;
import org.backplane.launcher.felix.EmbeddedFelix;
import org.backplane.launcher.felix.StartSettings;
import org.backplane.spi.UserText;
import org.osgi.framework.BundleException;

/** The distribution's folders. Only a server writes here, and it goes elsewhere if it may not. */
record Home(Path root) {
    static final StartSettings SETTINGS = new StartSettings(Map.of());

    private static final Pattern JARS = Pattern.compile(".*\\.jar");

    /** What is deployed from the two watched folders. Editors' and copiers' temporary files do not match. */
    private static final Pattern CONFIGURATIONS = Pattern.compile("[^.].*\\.(cfg|config)");

    private static final Pattern DEPLOYABLES = Pattern.compile("[^.].*\\.((?i:jar|dll|so(\\.\\d+)*)|cfg|config)");

    Path etc() {
        return SETTINGS.get(StartSettings.ETC).map(UserText::path).orElse(root.resolve("etc"));
    }

    Path deploy() {
        return SETTINGS.get(StartSettings.DEPLOY).map(UserText::path).orElse(root.resolve("deploy"));
    }

    /** Starts the bundles. If {@code managed}, those that follow {@link #etc} and {@link #deploy} are among them. */
    void startBundles(EmbeddedFelix felix, boolean managed) throws IOException, BundleException {
        List<Path> jars = new ArrayList<>(list(root.resolve("bundles"), JARS));
        if (managed) {
            jars.addAll(list(root.resolve("bundles/managed"), JARS));
        }
        felix.start(
                jars.stream().map(BundleFile::of).toList(),
                managed ? Optional.of(etc()) : Optional.empty(),
                managed ? Optional.of(deploy()) : Optional.empty());
    }

    /** Returns whether anything is deployed, or any line of a configuration is more than a comment. */
    boolean hasManagedFiles() throws IOException {
        for (Path file : list(etc(), CONFIGURATIONS)) {
            if (!StartSettings.hasOnlyComments(file)) {
                return true;
            }
        }
        return !list(deploy(), DEPLOYABLES).isEmpty();
    }

    /** Returns the folder that {@code backplane.state} names, wherever the resolver would read that. */
    Optional<Path> state() {
        return SETTINGS.state(Optional.of(etc())).map(UserText::path);
    }

    /** Returns where a server keeps its state: in the distribution, or under the user's own for a read-only one. */
    Path serverState() {
        Path data = root.resolve("data");
        return Files.isWritable(Files.exists(data) ? data : root)
                ? data
                : userState()
                        .resolve("server-" + Integer.toHexString(root.toString().hashCode()));
    }

    static Path userState() {
        return Optional.ofNullable(System.getenv("XDG_STATE_HOME"))
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() -> Path.of(System.getProperty("user.home"), ".local", "state"))
                .resolve("backplane");
    }

    private static List<Path> list(Path folder, Pattern names) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(
                            file -> names.matcher(file.getFileName().toString()).matches())
                    .sorted()
                    .toList();
        }
    }
}
