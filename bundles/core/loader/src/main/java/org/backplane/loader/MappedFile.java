package org.backplane.loader;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;

/**
 * A file as {@code /proc/self/maps} shows it. The device and inode identify it even after it is renamed or deleted.
 *
 * @param deleted whether the path no longer leads to it
 */
record MappedFile(String device, long inode, Path path, boolean deleted) {
    private static final Path MAPS = Path.of("/proc/self/maps");
    private static final String DELETED = " (deleted)";

    // A line is: start-end permissions offset device inode path
    private static final int DEVICE = 3;
    private static final int INODE = 4;
    private static final int PATH = 5;
    private static final Pattern SPACES = Pattern.compile(" +");

    static MappedFile at(long address) {
        for (String line : lines()) {
            int dash = line.indexOf('-');
            if (Long.compareUnsigned(address, Long.parseUnsignedLong(line, dash + 1, line.indexOf(' '), 16)) < 0
                    && Long.compareUnsigned(address, Long.parseUnsignedLong(line, 0, dash, 16)) >= 0) {
                return parse(line);
            }
        }
        throw new BackplaneException(MAPS + " does not show the library at 0x" + Long.toHexString(address));
    }

    private static MappedFile parse(String line) {
        String[] fields = SPACES.split(line, PATH + 1);
        boolean deleted = fields[PATH].endsWith(DELETED);
        String path = fields[PATH].substring(0, fields[PATH].length() - (deleted ? DELETED.length() : 0));
        return new MappedFile(
                fields[DEVICE], Long.parseUnsignedLong(fields[INODE]), Path.of(path.replace("\\012", "\n")), deleted);
    }

    boolean isStillMapped() {
        String identity = " " + device + " " + Long.toUnsignedString(inode) + " ";
        return lines().stream().anyMatch(line -> line.contains(identity));
    }

    /** Returns whether a path leads to this file now. */
    boolean isAt(Path file) {
        try {
            // A hard link has another path, and an overlay file system may show another inode. One match is enough.
            return (!deleted && Files.exists(path) && Files.isSameFile(path, file))
                    || Long.valueOf(inode).equals(Files.getAttribute(file, "unix:ino"));
        } catch (IOException gone) {
            return false;
        }
    }

    private static List<String> lines() {
        try (InputStream in = new FileInputStream(MAPS.toFile())) { // A channel would fail on an interrupted thread.
            return new String(in.readAllBytes(), DynamicLinker.FILE_NAMES)
                    .lines()
                    .toList();
        } catch (IOException e) {
            throw new BackendUnavailableException(
                    Finding.Code.NOT_PERMITTED, "cannot read " + MAPS + ": " + e, "mount /proc for this process");
        }
    }
}
