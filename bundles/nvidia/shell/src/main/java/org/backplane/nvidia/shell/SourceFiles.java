package org.backplane.nvidia.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads source files as editors save them, and writes what is compiled from them. */
final class SourceFiles {
    private static final int MOST_BYTES = 64 << 20;

    private SourceFiles() {}

    static String read(Path file) throws IOException {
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
        String text = decode(Files.readAllBytes(file));
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    private static String decode(byte[] bytes) {
        int mark = bytes.length < 2
                ? 0
                : Short.toUnsignedInt(ByteBuffer.wrap(bytes).getShort());
        if (mark == 0xFEFF || mark == 0xFFFE) {
            return new String(bytes, StandardCharsets.UTF_16);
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
