package org.backplane.loader;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.MemoryMap;

/**
 * A file as {@code /proc/self/maps} shows it. The device and inode identify it even after it is renamed or deleted.
 *
 * @param page where one of its mappings starts
 * @param deleted whether the path no longer leads to it
 */
record MappedFile(long page, String device, long inode, Path path, boolean deleted) {
    private static final String DELETED = " (deleted)";

    static MappedFile at(long address) {
        MemoryMap.Mapping mapping = MemoryMap.at(address)
                .orElseThrow(() -> new BackplaneException(
                        "the memory map does not show the library at 0x" + Long.toHexString(address)));
        String name = mapping.name();
        boolean deleted = name.endsWith(DELETED);
        Path path = Path.of(deleted ? name.substring(0, name.length() - DELETED.length()) : name);
        return new MappedFile(mapping.start(), mapping.device(), mapping.inode(), path, deleted);
    }

    boolean isStillMapped() {
        return MemoryMap.at(page)
                .filter(mapping -> mapping.inode() == inode && mapping.device().equals(device))
                .isPresent();
    }

    /** Returns whether a path leads to this inode, which needs no fresh look at the memory map. */
    boolean hasInodeOf(Path file) {
        try {
            return Long.valueOf(inode).equals(Files.getAttribute(file, "unix:ino"));
        } catch (IOException gone) {
            return false;
        }
    }

    /** Returns whether a path leads to the file at this one's path. */
    boolean hasPathOf(Path file) {
        try {
            return !deleted && Files.exists(path) && Files.isSameFile(path, file);
        } catch (IOException gone) {
            return false;
        }
    }
}
