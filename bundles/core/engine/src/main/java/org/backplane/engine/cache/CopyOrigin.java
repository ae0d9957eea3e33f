package org.backplane.engine.cache;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * What an altered copy of a library was made from. It is noted in a file beside the copy, since the copy may stay loaded for longer
 * than the resolver runs. The note has three lines: the format, the checksum and the source.
 */
public record CopyOrigin(String checksum, String source) {
    private static final String FORMAT = "backplane-original 1";
    private static final String SUFFIX = ".backplane-original";

    /** Call it before the copy is altered. */
    public static void note(Path copy, String source) throws IOException {
        Files.writeString(Path.of(copy + SUFFIX), String.join("\n", FORMAT, checksumOf(copy), source));
    }

    public static boolean isNote(String fileName) {
        return fileName.endsWith(SUFFIX);
    }

    /** Returns nothing unless the file is an altered copy. */
    public static Optional<CopyOrigin> of(Path file) {
        try {
            String[] lines = Files.readString(Path.of(file + SUFFIX)).split("\n", 3);
            return lines.length == 3 && lines[0].equals(FORMAT)
                    ? Optional.of(new CopyOrigin(lines[1], lines[2]))
                    : Optional.empty();
        } catch (IOException none) {
            return Optional.empty();
        }
    }

    /** Returns whether a file has the contents that an altered copy started with. */
    public static boolean isBehind(Path copy, Path file) {
        Optional<CopyOrigin> original = of(copy);
        try {
            return original.isPresent()
                    && Files.isRegularFile(file)
                    && original.get().checksum().equals(checksumOf(file));
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** Returns the file that people know a library by: its source if it is an altered copy of a file. */
    public static Path pathOf(Path library) {
        return of(library)
                .map(CopyOrigin::source)
                .map(File::new)
                .filter(File::isAbsolute)
                .map(File::toPath)
                .orElse(library);
    }

    /** Returns a file's size and CRC-32. */
    public static String checksumOf(Path file) throws IOException {
        try (CheckedInputStream in = new CheckedInputStream(new FileInputStream(file.toFile()), new CRC32())) {
            return in.transferTo(OutputStream.nullOutputStream()) + " "
                    + in.getChecksum().getValue();
        }
    }
}
