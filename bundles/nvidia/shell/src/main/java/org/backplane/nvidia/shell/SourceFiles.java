package org.backplane.nvidia.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.nvidia.Program;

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

    private static String decode(byte[] bytes) {
        int mark = bytes.length < 2
                ? 0
                : Short.toUnsignedInt(ByteBuffer.wrap(bytes).getShort());
        if (mark == 0xFEFF || mark == 0xFFFE) {
            return new String(bytes, mark == 0xFEFF ? StandardCharsets.UTF_16BE : StandardCharsets.UTF_16LE);
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException legacyEncoding) {
            return new String(bytes, StandardCharsets.ISO_8859_1);
        }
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
