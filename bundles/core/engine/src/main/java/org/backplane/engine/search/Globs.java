package org.backplane.engine.search;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Matches names with a wildcard against folders, for one search. */
public final class Globs {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

    /** Puts {@code python3.12} before {@code python3.9}. */
    private static final Comparator<String> NEWEST_FIRST = Comparator.<String, String>comparing(name -> NUMBER.matcher(
                            name)
                    .replaceAll(number -> "0".repeat(9 - number.group().length()) + number.group()))
            .reversed();

    /** One search asks for many names in the same folders, and the system's have thousands of files. */
    private final Map<Path, String[]> listings = new HashMap<>();

    /** Returns the folders that exist. One {@code *} in a name matches any text, also a leading dot. */
    public List<Path> folders(Path root, List<String> patterns) {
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
    public List<String> matching(Path folder, String pattern) {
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
