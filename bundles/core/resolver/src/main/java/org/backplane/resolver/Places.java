package org.backplane.resolver;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.resolver.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.jspecify.annotations.Nullable;

/** The folders in which a library may be installed, in the documented order. No relative one is ever among them. */
final class Places {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");
    private static final List<String> SITES = List.of(
            "lib/python*/site-packages",
            "lib64/python*/site-packages",
            "local/lib/python*/dist-packages",
            "lib/python*/dist-packages");

    /** Puts {@code python3.12} before {@code python3.9}. */
    static final Comparator<String> NEWEST_FIRST = Comparator.<String, String>comparing(name -> NUMBER.matcher(name)
                    .replaceAll(number -> "0".repeat(9 - number.group().length()) + number.group()))
            .reversed();

    /** One install: its name for people, and the folders in it that may hold the library. */
    record Place(String name, List<Path> folders) {}

    private final Library library;
    private final Function<String, @Nullable String> environment;
    private final Platform platform;
    /** One search asks for many names in the same folders, and the system's have thousands of files. */
    private final Map<Path, String[]> listings = new HashMap<>();

    Places(Library library, Function<String, @Nullable String> environment, Platform platform) {
        this.library = library;
        this.environment = environment;
        this.platform = platform;
    }

    /** Takes a folder as the library's own, as an install prefix and as {@code site-packages}. */
    Place below(Path root) {
        List<Path> folders = new ArrayList<>(List.of(root));
        folders.addAll(glob(root, List.of("lib64", "lib", "lib/" + platform.multiarch(), "targets/*/lib")));
        folders.addAll(glob(root, library.wheelFolders()));
        sitesOf(root).forEach(site -> folders.addAll(glob(site, library.wheelFolders())));
        return new Place(root.toString(), folders);
    }

    /** Returns the places that no setting names. */
    List<Place> automatic(SystemLibraries system) {
        List<Place> places = new ArrayList<>();
        library.variables().forEach(name -> variable(name).forEach(root -> places.add(below(root))));
        if (!library.wheelFolders().isEmpty()) {
            Stream.of(variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), pythonOnPath(), userBase())
                    .flatMap(List::stream)
                    .flatMap(prefix -> sitesOf(prefix).stream())
                    .distinct()
                    .forEach(site -> places.add(new Place(site.toString(), glob(site, library.wheelFolders()))));
        }
        variable("CONDA_PREFIX").forEach(prefix -> places.add(below(prefix)));
        system.environment().forEach(folder -> places.add(new Place(folder.toString(), List.of(folder))));
        List<Path> cached = Stream.concat(library.names().stream(), library.relatives().stream())
                .flatMap(name -> system.cached(name).stream())
                .flatMap(file -> Stream.ofNullable(file.getParent()))
                .toList();
        places.add(new Place("the dynamic linker's cache", cached));
        places.add(new Place("the system's library folders", system.defaults()));
        List<String> usual = Stream.concat(library.installFolders().stream(), Stream.of("/usr/local"))
                .toList();
        glob(Path.of("/"), usual).forEach(root -> places.add(below(root)));
        return places;
    }

    private List<Path> variable(String name) {
        return SystemLibraries.absolute(Optional.ofNullable(environment.apply(name)).map(Settings::clean).stream());
    }

    private List<Path> home(String below) {
        List<Path> home = variable("HOME");
        return List.of((home.isEmpty() ? Path.of(System.getProperty("user.home")) : home.getFirst()).resolve(below));
    }

    private List<Path> userBase() {
        return variable("PYTHONUSERBASE").isEmpty() ? home(".local") : variable("PYTHONUSERBASE");
    }

    /** Returns the prefixes of the first Python on {@code PATH}: where it is, and where its link or shim leads. */
    private List<Path> pythonOnPath() {
        String[] path = requireNonNullElse(environment.apply("PATH"), "").split(":", -1);
        for (Path bin : SystemLibraries.absolute(Stream.of(path))) {
            for (Path python : List.of(bin.resolve("python3"), bin.resolve("python"))) {
                if (Files.isExecutable(python)) {
                    return prefixesOf(python);
                }
            }
        }
        return List.of();
    }

    private List<Path> prefixesOf(Path python) {
        Path prefix = python.resolve("../..").normalize();
        try {
            if (python.resolve("..").normalize().endsWith("shims")) {
                String chosen = environment.apply("PYENV_VERSION");
                String version = chosen != null ? chosen : Files.readString(prefix.resolve("version"));
                return List.of(prefix.resolve("versions")
                        .resolve(Settings.clean(version).split("[\\s:]", -1)[0]));
            }
            Path configuration = prefix.resolve("pyvenv.cfg");
            boolean isolated = Files.exists(configuration)
                    && !Pattern.compile("(?i)include-system-site-packages\\s*=\\s*true")
                            .matcher(Files.readString(configuration))
                            .find();
            return isolated
                    ? List.of(prefix)
                    : List.of(prefix, python.toRealPath().resolve("../..").normalize());
        } catch (IOException | InvalidPathException e) {
            return List.of(prefix);
        }
    }

    private List<Path> sitesOf(Path prefix) {
        return library.wheelFolders().isEmpty() ? List.of() : glob(prefix, SITES);
    }

    /** Returns the folders that exist. One {@code *} in a name matches any text, also a leading dot. */
    private List<Path> glob(Path root, List<String> patterns) {
        List<Path> all = new ArrayList<>();
        for (String pattern : patterns) {
            List<Path> matches = List.of(root);
            for (String part : pattern.split("/", -1)) {
                List<Path> next = new ArrayList<>();
                for (Path folder : matches) {
                    for (String name : part.contains("*") ? matching(folder, part) : List.of(part)) {
                        if (folder.resolve(name).toFile().isDirectory()) {
                            next.add(folder.resolve(name));
                        }
                    }
                }
                matches = next;
            }
            all.addAll(matches);
        }
        return all;
    }

    /** Returns the names in a folder that match a pattern with one {@code *}, newest version first. */
    List<String> matching(Path folder, String pattern) {
        String start = pattern.substring(0, pattern.indexOf('*'));
        String end = pattern.substring(start.length() + 1);
        List<String> names = new ArrayList<>();
        String[] listing = listings.computeIfAbsent(
                folder, _ -> requireNonNullElse(folder.toFile().list(), new String[0]));
        for (String name : listing) {
            // A name that the locale cannot decode comes back with U+FFFD, and could not be opened.
            if (name.startsWith(start) && name.endsWith(end) && name.indexOf('\uFFFD') < 0) {
                names.add(name);
            }
        }
        names.sort(NEWEST_FIRST);
        return names;
    }
}
