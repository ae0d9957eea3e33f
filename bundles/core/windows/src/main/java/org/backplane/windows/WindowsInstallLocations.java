package org.backplane.windows;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.engine.search.Globs;
import org.backplane.engine.search.InstallLocations;
import org.backplane.engine.settings.Settings;
import org.backplane.spi.Library;
import org.jspecify.annotations.Nullable;

/** The folders in which pip, conda and vendors' installers put DLLs. */
final class WindowsInstallLocations implements InstallLocations {
    /** A DLL's version follows an underscore or a hyphen. A third digit is the minor version, as in {@code x64_130_0.dll}. */
    private static final Pattern MAJOR = Pattern.compile("[_-](\\d{1,2})\\d?(_\\d+)*\\.(?i:dll)$");

    /** An install folder for Windows starts with a variable, as {@code %ProgramFiles%/Acme/v*} does. */
    private static final Pattern BELOW_VARIABLE = Pattern.compile("%([^%]+)%/(.+)");

    /** Conda's are in {@code Library}, and some installers have a folder in {@code bin} for each release of a dependency. */
    private static final List<String> DLL_FOLDERS =
            List.of("bin", "bin/x64", "bin/*", "bin/*/x64", "Library/bin", "Library/bin/x64", "lib");

    private static final List<String> SITES = List.of("Lib/site-packages", "site-packages");

    private final Library library;
    private final Function<String, @Nullable String> environment;
    private final Path systemFolder;
    private final Globs globs = new Globs();

    WindowsInstallLocations(Library library, Function<String, @Nullable String> environment, Path systemFolder) {
        this.library = library;
        this.environment = environment;
        this.systemFolder = systemFolder;
    }

    /** Returns the folders in a variable. A relative one would make the working folder a source of code, and is left out. */
    static List<Path> foldersIn(@Nullable String list) {
        return Stream.of(Objects.requireNonNullElse(list, "").split(";"))
                .flatMap(entry -> pathOf(Settings.clean(entry)).stream())
                .filter(Path::isAbsolute)
                .toList();
    }

    private static Optional<Path> pathOf(String text) {
        try {
            return Optional.of(Path.of(text));
        } catch (InvalidPathException notAFolder) {
            return Optional.empty();
        }
    }

    private List<Path> variable(String name) {
        return foldersIn(environment.apply(name));
    }

    @Override
    public Place below(Path root) {
        List<Path> folders = new ArrayList<>(List.of(root));
        folders.addAll(globs.folders(root, DLL_FOLDERS));
        folders.addAll(globs.folders(root, library.wheelFolders()));
        globs.folders(root, SITES).forEach(site -> folders.addAll(globs.folders(site, library.wheelFolders())));
        return new Place(root.toString(), folders.stream().distinct().toList());
    }

    @Override
    public List<Place> automatic() {
        List<Place> places = new ArrayList<>();
        library.variables().forEach(name -> variable(name).forEach(root -> places.add(below(root))));
        if (!library.wheelFolders().isEmpty()) {
            Stream.of(variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), pythonOnPath(), userBases())
                    .flatMap(List::stream)
                    .flatMap(prefix -> globs.folders(prefix, SITES).stream())
                    .distinct()
                    .forEach(site ->
                            places.add(new Place(site.toString(), globs.folders(site, library.wheelFolders()))));
        }
        variable("CONDA_PREFIX").forEach(prefix -> places.add(below(prefix)));
        places.add(new Place(systemFolder.toString(), List.of(systemFolder)));
        places.add(new Place("the folders on PATH", variable("PATH")));
        for (String folder : library.installFolders()) {
            Matcher usual = BELOW_VARIABLE.matcher(folder);
            if (usual.matches()) {
                variable(usual.group(1)).stream()
                        .flatMap(root -> globs.folders(root, List.of(usual.group(2))).stream())
                        .forEach(root -> places.add(below(root)));
            }
        }
        return places;
    }

    /** A virtual environment has its Python in {@code Scripts}. The Store's placeholder has no packages, and is passed over. */
    private List<Path> pythonOnPath() {
        return variable("PATH").stream()
                .filter(folder -> new File(folder.toFile(), "python.exe").isFile())
                .flatMap(folder -> Stream.of(folder, folder.resolve("..").normalize()))
                .filter(prefix -> !globs.folders(prefix, SITES).isEmpty())
                .limit(1)
                .toList();
    }

    private List<Path> userBases() {
        Stream<Path> roots = variable("PYTHONUSERBASE").isEmpty()
                ? variable("APPDATA").stream().map(folder -> folder.resolve("Python"))
                : variable("PYTHONUSERBASE").stream();
        return roots.flatMap(root -> globs.folders(root, List.of("Python*")).stream())
                .toList();
    }

    @Override
    public List<Path> filesFor(String name, Path folder) {
        return Files.exists(folder.resolve(name)) ? List.of(folder.resolve(name)) : List.of();
    }

    @Override
    public int majorVersionOf(Path file) {
        Matcher major = MAJOR.matcher(String.valueOf(file.getFileName()));
        return major.find() ? Integer.parseInt(major.group(1)) : 0;
    }
}
