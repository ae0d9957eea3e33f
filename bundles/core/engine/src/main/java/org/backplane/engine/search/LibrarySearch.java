package org.backplane.engine.search;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.search.InstallLocations.Place;
import org.backplane.engine.settings.Settings;
import org.backplane.spi.Library;

/** Lists the candidates for a backend's main library, best first. It opens nothing. */
public final class LibrarySearch {

    /** The candidates, and the finding for when none of them can be tried. */
    public record Plan(List<Candidate> candidates, Finding notFound) {}

    private final String backend;
    private final Library library;
    private final InstallLocations places;
    private final List<Candidate> candidates = new ArrayList<>();
    private final Set<Path> seen = new HashSet<>();

    public LibrarySearch(String backend, Library library, InstallLocations places) {
        this.backend = backend;
        this.library = library;
        this.places = places;
    }

    /** A place that the user named is never replaced by another. */
    public Plan only(Path path) {
        if (Files.isDirectory(path)) {
            add(places.below(path), Optional.empty(), false);
        } else {
            candidates.add(new Candidate.File(path));
        }
        return new Plan(
                candidates,
                new Finding(
                        Finding.Code.NOT_FOUND,
                        "the folder " + path + " has no " + String.join(" or ", library.names()),
                        "give the library's file or folder in " + Settings.libraryKey(backend) + " or backend:swap"));
    }

    public Plan everywhere(List<Path> libraryPath, List<Candidate> bundled) {
        List<Place> first = libraryPath.stream().map(places::below).toList();
        List<Place> rest = places.automatic();
        List<Place> all = Stream.concat(first.stream(), rest.stream()).toList();
        Optional<Path> leader = familyLeader(all);
        first.forEach(place -> add(place, leader, true));
        candidates.addAll(bundled);
        rest.forEach(place -> add(place, leader, true));
        String major = leader.map(
                        file -> " of major version " + places.majorVersionOf(file) + ", to go with " + file + ",")
                .orElse("");
        return new Plan(
                candidates,
                new Finding(
                        Finding.Code.NOT_FOUND,
                        "there is no " + String.join(" or ", library.names()) + major + " in "
                                + all.stream().map(Place::name).distinct().collect(joining(", ")),
                        library.installHint() + ", or set " + Settings.libraryKey(backend) + " to its file or folder"));
    }

    /**
     * Returns the newest library of the family in the first place that has any. Every member's search finds the same
     * one, whatever order the backends start in.
     */
    private Optional<Path> familyLeader(List<Place> all) {
        List<String> family = Stream.concat(library.names().stream(), library.relatives().stream())
                .sorted()
                .toList();
        return (library.relatives().isEmpty() ? Stream.<Place>empty() : all.stream())
                .flatMap(place -> filesIn(place, family).stream()
                        .filter(file -> !isStub(file))
                        .max(Comparator.comparingInt(places::majorVersionOf))
                        .stream())
                .findFirst();
    }

    private void add(Place place, Optional<Path> leader, boolean skipStubs) {
        List<Path> files = filesIn(place, library.names());
        if (files.isEmpty()) {
            candidates.add(new Candidate.Skipped(place.name(), Candidate.Skipped.NOT_THERE));
        }
        for (Path file : files) {
            if (!seen.add(realOrGiven(file))) {
                continue;
            }
            if (skipStubs && isStub(file)) {
                candidates.add(new Candidate.Skipped(file.toString(), "skipped: it is in a folder of link-time stubs"));
            } else if (leader.isPresent() && places.majorVersionOf(leader.get()) != places.majorVersionOf(file)) {
                candidates.add(new Candidate.Skipped(
                        file.toString(), "skipped: its major version is not that of " + leader.get()));
            } else {
                candidates.add(new Candidate.File(file));
            }
        }
    }

    private List<Path> filesIn(Place place, List<String> names) {
        List<Path> files = new ArrayList<>();
        for (String name : names) {
            place.folders().forEach(folder -> files.addAll(places.filesFor(name, folder)));
        }
        return files;
    }

    private static boolean isStub(Path file) {
        return Stream.of(file, realOrGiven(file))
                .anyMatch(each -> each.endsWith(Path.of("stubs").resolve(each.getFileName())));
    }

    private static Path realOrGiven(Path file) {
        try {
            return file.toRealPath();
        } catch (IOException explainedByInspection) {
            return file;
        }
    }
}
