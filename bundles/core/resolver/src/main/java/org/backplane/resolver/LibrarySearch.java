package org.backplane.resolver;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.osgi.framework.Bundle;

/** Lists the candidates for a backend's main library, best first. */
final class LibrarySearch {
    /** The candidates, and the finding for when none of them is there. */
    record Plan(List<Candidate> candidates, Finding notFound) {}

    private final NativeLoader loader;
    private final Settings settings;

    LibrarySearch(NativeLoader loader, Settings settings) {
        this.loader = loader;
        this.settings = settings;
    }

    Plan plan(Load load, Library library) {
        String backend = load.provider().name();
        Optional<Path> named = load.chosenFile().or(() -> settings.library(backend));
        Plan plan = named.map(path -> only(path, library, backend)).orElseGet(() -> everywhere(load, library));
        if (library.lifetime() != Library.Lifetime.ONCE_PER_PROCESS) {
            return plan;
        }
        return Stream.concat(load.residentFile().map(Path::toString).stream(), library.names().stream())
                .flatMap(name -> loader.attach(name).stream())
                .findFirst()
                .map(resident -> attach(resident, named.isPresent() ? plan.candidates() : List.of(), load, plan))
                .orElse(plan);
    }

    /** A place that the user named is never replaced by another. */
    private static Plan only(Path path, Library library, String backend) {
        return new Plan(
                Files.isDirectory(path) ? inFolder(path, library) : List.of(new Candidate.File(path)),
                new Finding(
                        Finding.Code.NOT_FOUND,
                        "the folder " + path + " has no " + String.join(" or ", library.names()),
                        "give the library's file or folder in " + Settings.libraryKey(backend) + " or backend:swap"));
    }

    private Plan everywhere(Load load, Library library) {
        List<Candidate> candidates = new ArrayList<>();
        List<Path> folders = settings.libraryPath();
        folders.forEach(folder -> candidates.addAll(inFolder(folder, library)));
        Bundle bundle = load.provider().bundle();
        Set<String> carried = PrivateCopy.filesOf(bundle).keySet();
        library.names().stream()
                .filter(carried::contains)
                .forEach(name -> candidates.add(new Candidate.Bundled(bundle, name)));
        library.names().forEach(name -> candidates.add(new Candidate.Named(name)));
        String places = Stream.concat(folders.stream().map(Path::toString), Stream.of("the system's library path"))
                .collect(joining(" or "));
        return new Plan(
                candidates,
                new Finding(
                        Finding.Code.NOT_FOUND,
                        "there is no " + String.join(" or ", library.names()) + " in " + places,
                        library.installHint() + ", or set "
                                + Settings.libraryKey(load.provider().name()) + " to its file or folder"));
    }

    /** Takes the folder as a library folder, as an install prefix and as {@code site-packages}. */
    private static List<Candidate> inFolder(Path root, Library library) {
        List<Path> folders = Stream.concat(Stream.of("", "lib64", "lib"), library.wheelFolders().stream())
                .map(root::resolve)
                .toList();
        List<Candidate> found = library.names().stream()
                .flatMap(name -> folders.stream().map(folder -> folder.resolve(name)))
                .filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
                .<Candidate>map(Candidate.File::new)
                .toList();
        return found.isEmpty() ? List.of(new Candidate.Absent(root.toString())) : found;
    }

    /** Uses the copy that the process has, unless the user asked for another file. */
    private static Plan attach(NativeLibrary resident, List<Candidate> asked, Load load, Plan plan) {
        boolean same = asked.isEmpty()
                || asked.stream().anyMatch(each -> each instanceof Candidate.File(Path file) && resident.isFile(file));
        if (same) {
            return new Plan(List.of(new Candidate.Resident(resident)), plan.notFound());
        }
        resident.keepMapped();
        resident.close();
        throw new BackendUnavailableException(
                Finding.Code.NEEDS_RESTART,
                "%s exists once per process and %s is loaded, so %s cannot be"
                        .formatted(
                                load.provider().name(),
                                resident.path(),
                                asked.getFirst().place()),
                "set " + Settings.libraryKey(load.provider().name()) + " to the new file, and restart the JVM");
    }
}
