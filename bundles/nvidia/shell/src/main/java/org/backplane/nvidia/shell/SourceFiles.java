package org.backplane.nvidia.shell;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.nvidia.Program;
import org.mozilla.universalchardet.UniversalDetector;

/** Reads source files as editors save them, and writes what is compiled from them. */
final class SourceFiles {
    private static final int MOST_BYTES = 64 << 20;

    private static final int MOST_HEADERS = 10_000;
    private static final Pattern INCLUDE = Pattern.compile("#[ \\t]*include[ \\t]*\"([^\"\\r\\n\\x00]+)\"");

    private SourceFiles() {}

    /**
     * Returns the program in a file. The compiler reads its headers from disk, except those saved with a byte order
     * mark, which it cannot read and so gets from memory.
     */
    static Program program(Path source) throws IOException {
        String text = read(source);
        Program program = Program.of(text)
                .withFileName(source.getFileName().toString())
                .withOptions("--include-path=" + source.getParent());
        Set<Path> seen = new HashSet<>();
        Deque<Map.Entry<Path, String>> pending = new ArrayDeque<>(List.of(Map.entry(source, text)));
        while (!pending.isEmpty() && seen.size() < MOST_HEADERS) {
            Map.Entry<Path, String> file = pending.pop();
            for (Matcher include = INCLUDE.matcher(file.getValue()); include.find(); ) {
                Path header = file.getKey().resolveSibling(include.group(1)).normalize();
                if (Files.isRegularFile(header) && Files.isReadable(header) && seen.add(header)) {
                    String content = read(header);
                    pending.add(Map.entry(header, content));
                    program = content.startsWith("\uFEFF") ? program.withHeader(include.group(1), content) : program;
                }
            }
        }
        return program;
    }

    private static String read(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            String problem = Files.exists(file) ? " is not a file" : " does not exist";
            throw new IOException(file + problem + ": give the path of a CUDA C++ source");
        }
        if (!Files.isReadable(file)) {
            throw new IOException("no permission to read " + file + ": give this user access to it");
        }
        if (Files.size(file) > MOST_BYTES) {
            throw new IOException(file + " is larger than " + (MOST_BYTES >> 20) + " MiB: split the source");
        }
        return decode(Files.readAllBytes(file));
    }

    /**
     * The detector guesses from few bytes in a source that is nearly all ASCII. It took 0.7% of 20,000 short UTF-8 comments
     * for another encoding, and "Größe" in Latin-1 for Greek. So it gets only what is not UTF-8, and of the single-byte
     * encodings Latin-1 stands for all: that changes no token.
     */
    private static String decode(byte[] bytes) throws IOException {
        String utf8 = new String(bytes, UTF_8);
        if (Arrays.equals(utf8.getBytes(UTF_8), bytes)) {
            return utf8;
        }
        Charset detected = Charset.forName(
                requireNonNullElse(UniversalDetector.detectCharset(new ByteArrayInputStream(bytes)), "latin1"),
                ISO_8859_1);
        return new String(
                bytes, detected.canEncode() && detected.newEncoder().maxBytesPerChar() > 1 ? detected : ISO_8859_1);
    }

    static void writeOutput(Path file, byte[] code, Path source) throws IOException {
        if (Files.exists(file) && Files.isSameFile(file, source)) {
            throw new IOException(file + " is the source: give --out another file");
        }
        try {
            Files.write(file, code);
        } catch (IOException e) {
            throw new IOException("cannot write " + file + " (" + e + "): give --out a file in a writable folder", e);
        }
    }
}
