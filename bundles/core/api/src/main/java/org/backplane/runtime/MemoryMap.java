package org.backplane.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;

/**
 * The process's memory map, which the kernel writes anew for each reader. Every method throws
 * {@link BackendUnavailableException} if it cannot be read.
 */
public final class MemoryMap {
    private static final String MAPS = "/proc/self/maps";
    private static final int CHUNK = 4096;
    private static final Charset FILE_NAMES = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"), UTF_8);

    /**
     * One range of addresses, up to but not including its end.
     *
     * @param name as the kernel shows it: a path, which may end in {@code (deleted)}, a word in brackets, or nothing
     */
    public record Mapping(long start, long end, boolean executable, String device, long inode, String name) {
        public boolean contains(long address) {
            return Long.compareUnsigned(address - start, end - start) < 0;
        }
    }

    private MemoryMap() {}

    /**
     * Returns the mapping that holds an address. It reads no further than that, and Linux maps each new library below
     * the earlier ones. So finding one that has just been loaded takes no longer with a thousand others.
     */
    public static Optional<Mapping> at(long address) {
        return readFrom(address, 1).stream()
                .filter(mapping -> mapping.contains(address))
                .findFirst();
    }

    public static List<Mapping> all() {
        return readFrom(0, Integer.MAX_VALUE);
    }

    /** Returns the first mappings that end above an address. The lines before them, often a thousand, make no garbage. */
    private static List<Mapping> readFrom(long address, int most) {
        List<Mapping> mappings = new ArrayList<>();
        // A channel would fail on an interrupted thread.
        try (Reader in = new InputStreamReader(new FileInputStream(MAPS), FILE_NAMES)) {
            char[] chunk = new char[CHUNK];
            StringBuilder text = new StringBuilder(2 * CHUNK);
            for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
                text.append(chunk, 0, count);
                int line = 0;
                // Only a line feed ends a line: a file's name may hold a carriage return.
                for (int feed = text.indexOf("\n"); feed >= 0; feed = text.indexOf("\n", line)) {
                    if (Long.compareUnsigned(address, endAddress(text, line)) < 0) {
                        mappings.add(parse(text.substring(line, feed)));
                        if (mappings.size() == most) {
                            return mappings;
                        }
                    }
                    line = feed + 1;
                }
                text.delete(0, line);
            }
            return mappings;
        } catch (IOException e) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_PERMITTED, "cannot read " + MAPS + ": " + e, "mount /proc for this process");
        }
    }

    private static long endAddress(StringBuilder text, int line) {
        return Long.parseUnsignedLong(text, text.indexOf("-", line) + 1, text.indexOf(" ", line), 16);
    }

    /** A line is: start-end permissions offset device inode name. */
    static Mapping parse(String line) {
        String[] fields = line.split(" ", 6);
        int dash = line.indexOf('-');
        return new Mapping(
                Long.parseUnsignedLong(line, 0, dash, 16),
                Long.parseUnsignedLong(line, dash + 1, fields[0].length(), 16),
                fields[1].contains("x"),
                fields[3],
                Long.parseUnsignedLong(fields[4]),
                fields.length > 5 ? fields[5].stripLeading().replace("\\012", "\n") : "");
    }
}
