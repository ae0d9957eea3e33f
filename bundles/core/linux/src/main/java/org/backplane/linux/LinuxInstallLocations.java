package org.backplane.linux;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.engine.search.Globs;
import org.backplane.engine.search.InstallLocations;
import org.backplane.engine.settings.Settings;
import org.backplane.linux.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.jspecify.annotations.Nullable;

/** The folders in which pip, conda, the system's packages and vendors' installers put libraries on Linux. */
final class LinuxInstallLocations implements InstallLocations {
    private static final Pattern MAJOR = Pattern.compile("\\.so\\.(\\d{1,9})");
    private static final Pattern VERSION_SUFFIX = Pattern.compile("(\\.\\d+)+");

    private static final List<String> SITES = List.of(
            "lib/python*/site-packages",
            "lib64/python*/site-packages",
            "local/lib/python*/dist-packages",
            "lib/python*/dist-packages");

    private final Library library;
    private final Function<String, @Nullable String> environment;
    private final Platform platform;
    private final SystemLibraries system;
    private final Globs globs = new Globs();

    LinuxInstallLocations(
            Library library,
            Function<String, @Nullable String> environment,
            Platform platform,
            SystemLibraries system) {
        this.system = system;
        this.library = library;
        this.environment = environment;
        this.platform = platform;
    }

    @Override
    public Place below(Path root) {
        List<Path> folders = new ArrayList<>(List.of(root));
        folders.addAll(globs.folders(root, List.of("lib64", "lib", "lib/" + platform.multiarch(), "targets/*/lib")));
        folders.addAll(globs.folders(root, library.wheelFolders()));
        sitesOf(root).forEach(site -> folders.addAll(globs.folders(site, library.wheelFolders())));
        return new Place(root.toString(), folders);
    }

    @Override
    public List<Place> automatic() {
        List<Place> places = new ArrayList<>();
        library.variables().forEach(name -> variable(name).forEach(root -> places.add(below(root))));
        if (!library.wheelFolders().isEmpty()) {
            Stream.of(variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), pythonOnPath(), userBase())
                    .flatMap(List::stream)
                    .flatMap(prefix -> sitesOf(prefix).stream())
                    .distinct()
                    .forEach(site ->
                            places.add(new Place(site.toString(), globs.folders(site, library.wheelFolders()))));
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
        globs.folders(Path.of("/"), usual).forEach(root -> places.add(below(root)));
        return places;
    }

    /** Where a name is missing, a file with a longer version stands for it, as in a wheel, which can hold no links. */
    @Override
    public List<Path> filesFor(String name, Path folder) {
        List<Path> files = new ArrayList<>();
        if (Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
            files.add(folder.resolve(name));
        }
        if (!Files.exists(folder.resolve(name))) {
            globs.matching(folder, name + ".*").stream()
                    .filter(each -> VERSION_SUFFIX
                            .matcher(each.substring(name.length()))
                            .matches())
                    .forEach(each -> files.add(folder.resolve(each)));
        }
        return files;
    }

    @Override
    public int majorVersionOf(Path file) {
        Matcher major = MAJOR.matcher(file.getFileName().toString());
        return major.find() ? Integer.parseInt(major.group(1)) : 0;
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
        return library.wheelFolders().isEmpty() ? List.of() : globs.folders(prefix, SITES);
    }
}
