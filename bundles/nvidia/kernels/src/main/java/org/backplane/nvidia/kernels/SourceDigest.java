package org.backplane.nvidia.kernels;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.IncludeOptions;
import org.jspecify.annotations.Nullable;

/**
 * Digests all that a program is compiled from: its texts, its options, and every file that {@link Includes} says it may
 * read, in every folder where the compiler may look. So it may see a change where there is none, and never the reverse.
 */
final class SourceDigest {
    /** Options with which the compiler reads files that no text names. */
    private static final Pattern OPAQUE_OPTION = Pattern.compile("\\s*+--?(Xcudafe|use-pch).*", Pattern.DOTALL);

    private static final int MOST_FILES = 2000;
    private static final long LARGEST_FILE = 16 << 20;

    /** A text that is still to be scanned, and the system folder that it lies in, if any. */
    private record Text(Path folder, String content, Optional<Path> system) {}

    /** Thrown where the files that a compile reads cannot be known. */
    private static final class UnknownInputs extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final Program program;
    private final Supplier<List<Path>> findSystemFolders;
    private final Digest digest = new Digest();
    private final List<Path> folders = new ArrayList<>();
    private final Set<Path> seen = new HashSet<>();
    private final Set<String> searched = new HashSet<>();
    private final Deque<Text> unread = new ArrayDeque<>();
    private @Nullable List<Path> systemFolders;
    private int ownFiles;

    private SourceDigest(Program program, Supplier<List<Path>> findSystemFolders) {
        this.program = program;
        this.findSystemFolders = findSystemFolders;
    }

    /**
     * Returns nothing if the inputs cannot be known, as where a macro names an include.
     *
     * @param systemFolders gives the folders that are searched after the program's own; it is asked only for an include
     */
    static Optional<String> digest(Program program, Supplier<List<Path>> systemFolders) {
        try {
            return Optional.of(new SourceDigest(program, systemFolders).read());
        } catch (IOException | UncheckedIOException | InvalidPathException _) {
            return Optional.empty();
        }
    }

    private String read() throws IOException {
        if (program.options().stream().anyMatch(OPAQUE_OPTION.asMatchPredicate())) {
            throw new UnknownInputs();
        }
        digest.addAll(program.options()).addAll(program.nameExpressions());
        add(program.fileName(), program.source());
        new TreeMap<>(program.headers()).forEach(this::add);
        // NVRTC looks beside the source's name too.
        folders.add(unread.getFirst().folder());
        IncludeOptions.folders(program.options()).forEach(folder -> folders.add(Path.of(folder)));
        for (String name : IncludeOptions.preIncluded(program.options())) {
            include(name, new Text(Path.of(""), "", Optional.empty()));
        }
        for (Text text = unread.poll(); text != null; text = unread.poll()) {
            scan(text);
        }
        return digest.hex();
    }

    private void scan(Text text) throws IOException {
        Includes includes = Includes.in(text.content());
        if (text.system().isEmpty() && (includes.readsByMacro() || includes.probesByMacro())) {
            throw new UnknownInputs();
        }
        if (includes.readsByMacro()) {
            addLibraryOf(text);
        }
        for (String name : includes.read()) {
            include(name, text);
        }
        for (String name : includes.probed()) {
            boolean exists = Stream.of(List.of(text.folder()), folders, systemFolders())
                    .flatMap(List::stream)
                    .anyMatch(folder -> Files.exists(folder.resolve(name)));
            digest.add(name + (exists ? " exists" : " is missing"));
        }
    }

    /** Thrust picks among its own headers with macros, so all of such a library counts as read. */
    private void addLibraryOf(Text text) throws IOException {
        Path system = text.system().orElseThrow();
        Path library = system.resolve(system.relativize(text.folder()).getName(0));
        if (!library.normalize().startsWith(system.normalize())) {
            throw new UnknownInputs();
        }
        if (searched.add(library + "/**")) {
            try (Stream<Path> files = Files.walk(library, FileVisitOption.FOLLOW_LINKS)) {
                for (Path file : files.sorted().toList()) {
                    addFile(file, text.system());
                }
            }
        }
    }

    private List<Path> systemFolders() {
        if (systemFolders == null) {
            systemFolders =
                    findSystemFolders.get().stream().map(Path::toAbsolutePath).toList();
        }
        return systemFolders;
    }

    private void add(String name, String content) {
        digest.add(name).add(content);
        unread.add(new Text(Path.of(name).resolveSibling(""), content, Optional.empty()));
    }

    private void include(String name, Text from) throws IOException {
        if (name.indexOf('\uFFFD') >= 0) {
            throw new UnknownInputs(); // The name is not in UTF-8.
        }
        boolean exists = addFile(from.folder().resolve(name), from.system());
        if (searched.add(name)) {
            for (Path folder : folders) {
                exists |= addFile(folder.resolve(name), Optional.empty());
            }
            for (Path folder : systemFolders()) {
                exists |= addFile(folder.resolve(name), Optional.of(folder));
            }
            if (!exists && !program.headers().containsKey(name)) {
                digest.add(name + " is missing");
            }
        }
    }

    /** Returns whether the file exists. */
    private boolean addFile(Path file, Optional<Path> system) throws IOException {
        File plain = file.toFile();
        if (!plain.exists() || plain.isDirectory()) {
            return false;
        }
        // A link in another folder has other neighbours than its target, so it counts apart.
        Path absolute = file.toAbsolutePath();
        Path folder = absolute.resolveSibling("");
        if (!seen.add(folder.toRealPath().resolve(absolute.getFileName()))) {
            return true;
        }
        if (!plain.isFile() || plain.length() > LARGEST_FILE || (system.isEmpty() && ++ownFiles > MOST_FILES)) {
            throw new UnknownInputs();
        }
        byte[] bytes = Files.readAllBytes(file);
        String content = new String(bytes, UTF_8);
        if (content.indexOf(0) >= 0) {
            throw new UnknownInputs(); // As in UTF-16, in which no directive would be found.
        }
        // Latin-1 keeps every byte.
        digest.add(new String(bytes, ISO_8859_1)).add(absolute.toString());
        if (system.isEmpty()) {
            digest.add(content); // Stored keys have this too.
        }
        unread.add(new Text(folder, content, system));
        return true;
    }
}
