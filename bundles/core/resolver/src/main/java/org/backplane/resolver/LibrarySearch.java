package org.backplane.resolver;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.resolver.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.jspecify.annotations.Nullable;

/** Lists the candidates for a backend's main library, best first. It opens nothing. */
final class LibrarySearch {
    private static final Pattern MAJOR = Pattern.compile("\\.so\\.(\\d{1,9})");
    private static final Pattern VERSION_SUFFIX = Pattern.compile("(\\.\\d+)+");

    /** The candidates, and the finding for when none of them can be tried. */
    record Plan(List<Candidate> candidates, Finding notFound) {}

    private final String backend;
    private final Library library;
    private final Places places;
    private final List<Candidate> candidates = new ArrayList<>();
    private final Set<Path> seen = new HashSet<>();

    LibrarySearch(String backend, Library library, Function<String, @Nullable String> environment, Platform platform) {
        this.backend = backend;
        this.library = library;
        this.places = new Places(library, environment, platform);
    }

    /** A place that the user named is never replaced by another. */
    Plan only(Path path) {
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

    Plan everywhere(List<Path> libraryPath, List<Candidate> bundled, SystemLibraries system) {
        List<Places.Place> first = libraryPath.stream().map(places::below).toList();
        List<Places.Place> rest = places.automatic(system);
        List<Places.Place> all = Stream.concat(first.stream(), rest.stream()).toList();
        Optional<Path> leader = familyLeader(all);
        first.forEach(place -> add(place, leader, true));
        candidates.addAll(bundled);
        rest.forEach(place -> add(place, leader, true));
        String major = leader.map(file -> " of major version " + majorOf(file) + ", to go with " + file + ",")
                .orElse("");
        return new Plan(
                candidates,
                new Finding(
                        Finding.Code.NOT_FOUND,
                        "there is no " + String.join(" or ", library.names()) + major + " in "
                                + all.stream()
                                        .map(Places.Place::name)
                                        .distinct()
                                        .collect(joining(", ")),
                        library.installHint() + ", or set " + Settings.libraryKey(backend) + " to its file or folder"));
    }

    /**
     * Returns the newest library of the family in the first place that has any. Every member's search finds the same
     * one, whatever order the backends start in.
     */
    private Optional<Path> familyLeader(List<Places.Place> all) {
        List<String> family = Stream.concat(library.names().stream(), library.relatives().stream())
                .sorted()
                .toList();
        return (library.relatives().isEmpty() ? Stream.<Places.Place>empty() : all.stream())
                .flatMap(place -> filesIn(place, family).stream()
                        .filter(file -> !isStub(file))
                        .max(Comparator.comparingInt(LibrarySearch::majorOf))
                        .stream())
                .findFirst();
    }

    private void add(Places.Place place, Optional<Path> leader, boolean skipStubs) {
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
            } else if (leader.isPresent() && majorOf(leader.get()) != majorOf(file)) {
                candidates.add(new Candidate.Skipped(
                        file.toString(), "skipped: its major version is not that of " + leader.get()));
            } else {
                candidates.add(new Candidate.File(file));
            }
        }
    }

    /** Where a name is missing, a file with a longer version stands for it, as in a wheel, which can hold no links. */
    private List<Path> filesIn(Places.Place place, List<String> names) {
        List<Path> files = new ArrayList<>();
        for (String name : names) {
            for (Path folder : place.folders()) {
                if (Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                    files.add(folder.resolve(name));
                }
                if (!Files.exists(folder.resolve(name))) {
                    places.matching(folder, name + ".*").stream()
                            .filter(each -> VERSION_SUFFIX
                                    .matcher(each.substring(name.length()))
                                    .matches())
                            .forEach(each -> files.add(folder.resolve(each)));
                }
            }
        }
        return files;
    }

    private static int majorOf(Path file) {
        Matcher major = MAJOR.matcher(file.getFileName().toString());
        return major.find() ? Integer.parseInt(major.group(1)) : 0;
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
