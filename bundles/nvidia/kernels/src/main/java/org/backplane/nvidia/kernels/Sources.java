package org.backplane.nvidia.kernels;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.nvidia.Program;

/**
 * Digests all that a program is compiled from, with the files that it includes from the caller's own folders.
 *
 * <p>It runs no preprocessor. Every file that a directive could name counts, also in a branch that is not taken, so it
 * may see a change where there is none and never the reverse.
 */
final class Sources {
    private static final Pattern DIRECTIVE =
            Pattern.compile("(?:#[ \\t]*+include(?:_next)?|__has_include[ \\t]*+\\()[ \\t]*+[<\"]([^>\"\\n]++)[>\"]");
    private static final Pattern BY_MACRO = Pattern.compile(
            "(?:^\uFEFF?[ \\t]*+#[ \\t]*+include(?:_next)?\\b|(?<!define )__has_include[ \\t]*+\\()[ \\t]*+[^<\"]",
            Pattern.MULTILINE);
    private static final Pattern FOLDER_OPTION = Pattern.compile("(?:-I|--include-path)[= ]?(.*)");
    private static final Pattern FILE_OPTION = Pattern.compile("(?:-include|--pre-include)[= ]?(.*)");
    private static final int MOST_FILES = 2000;
    private static final long LARGEST_FILE = 16 << 20;

    private record Text(Path folder, String content) {}

    private final Digest digest = new Digest();
    private final List<Path> folders = new ArrayList<>();
    private final Set<Path> seen = new HashSet<>();
    private final Deque<Text> unread = new ArrayDeque<>();

    private Sources() {}

    /** Returns nothing if the inputs cannot be known: a macro names an include, or the files are too many to read. */
    static Optional<String> digest(Program program) {
        try {
            return new Sources().read(program);
        } catch (IOException | InvalidPathException _) {
            return Optional.empty();
        }
    }

    private Optional<String> read(Program program) throws IOException {
        digest.addAll(program.options()).addAll(program.nameExpressions());
        add(program.fileName(), program.source());
        for (Map.Entry<String, String> header : new TreeMap<>(program.headers()).entrySet()) {
            add(header.getKey(), header.getValue());
        }
        // NVRTC looks beside the source's name too.
        folders.add(unread.getFirst().folder());
        values(program.options(), FOLDER_OPTION).forEach(folder -> folders.add(Path.of(folder)));
        for (String name : values(program.options(), FILE_OPTION)) {
            include(name, Path.of(""));
        }
        for (Text text = unread.poll(); text != null; text = unread.poll()) {
            if (BY_MACRO.matcher(text.content()).find()) {
                return Optional.empty();
            }
            for (Matcher directive = DIRECTIVE.matcher(text.content()); directive.find(); ) {
                include(directive.group(1), text.folder());
            }
        }
        return Optional.of(digest.hex());
    }

    /** Returns an option's values, whether each is joined to it or is the next element. */
    private static List<String> values(List<String> options, Pattern option) {
        List<String> values = new ArrayList<>();
        for (int i = 0; i < options.size(); i++) {
            Matcher match = option.matcher(options.get(i).strip());
            if (match.matches()) {
                values.add(
                        match.group(1).isEmpty() && i + 1 < options.size()
                                ? options.get(i + 1)
                                : match.group(1).strip());
            }
        }
        return values;
    }

    private void add(String name, String content) {
        digest.add(name).add(content);
        unread.add(new Text(Path.of(name).resolveSibling(""), content));
    }

    private void include(String name, Path beside) throws IOException {
        addFile(beside.resolve(name));
        for (Path folder : folders) {
            addFile(folder.resolve(name));
        }
    }

    private void addFile(Path file) throws IOException {
        if (Files.isRegularFile(file) && seen.add(file.toRealPath())) {
            if (seen.size() > MOST_FILES || Files.size(file) > LARGEST_FILE) {
                throw new IOException("too much to read for a cache key");
            }
            // Latin-1 keeps every byte, and the second form finds names in UTF-8.
            byte[] bytes = Files.readAllBytes(file);
            digest.add(new String(bytes, StandardCharsets.ISO_8859_1));
            add(file.toAbsolutePath().toString(), new String(bytes, UTF_8));
        }
    }
}
