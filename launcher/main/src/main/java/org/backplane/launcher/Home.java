package org.backplane.launcher;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.spi.UserText;

/** The distribution's folders. Only a server writes here, and it goes elsewhere if it may not. */
record Home(Path root) {
    /** What is deployed from the two watched folders. Editors' and copiers' temporary files do not match. */
    static final Pattern CONFIGURATIONS = Pattern.compile("[^.].*\\.(cfg|config)");

    static final Pattern DEPLOYABLES = Pattern.compile("[^.].*\\.((?i:jar|so(\\.\\d+)*)|cfg|config)");

    Path etc() {
        return setting("backplane.etc").map(UserText::path).orElse(root.resolve("etc"));
    }

    Path deploy() {
        return setting("backplane.deploy").map(UserText::path).orElse(root.resolve("deploy"));
    }

    List<Path> bundles() throws IOException {
        return list(root.resolve("bundles"), Pattern.compile(".*\\.jar"));
    }

    /** Returns Configuration Admin, File Install and what goes with them. */
    List<Path> managedBundles() throws IOException {
        return list(root.resolve("bundles/managed"), Pattern.compile(".*\\.jar"));
    }

    /** Returns whether anything is deployed, or any line of a configuration is more than a comment. */
    boolean hasManagedFiles() throws IOException {
        for (Path file : list(etc(), CONFIGURATIONS)) {
            for (String line : Files.readAllLines(file, StandardCharsets.ISO_8859_1)) {
                if (!line.isBlank() && !line.strip().startsWith("#")) {
                    return true;
                }
            }
        }
        return !list(deploy(), DEPLOYABLES).isEmpty();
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

    /** Returns a setting from the system properties or the environment. */
    static Optional<String> setting(String key) {
        return Stream.of(
                        System.getProperty(key),
                        System.getenv(key.toUpperCase(Locale.ROOT).replace('.', '_')))
                .filter(value -> value != null && !value.isBlank())
                .map(String::strip)
                .findFirst();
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
