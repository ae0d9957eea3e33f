package org.backplane.loader;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.MemoryMap;

/**
 * A file as {@code /proc/self/maps} shows it. The device and inode identify it even after it is renamed or deleted.
 *
 * @param page where one of its mappings starts
 * @param key what {@code stat} gave for its path when it was first seen, unless that no longer led to it
 */
record MappedFile(long page, String device, long inode, Path path, Optional<Object> key) {
    private static final String DELETED = " (deleted)";

    static MappedFile at(long address) {
        MemoryMap.Mapping mapping = MemoryMap.at(address)
                .orElseThrow(() -> new BackplaneException(
                        "the memory map does not show the library at 0x" + Long.toHexString(address)));
        String name = mapping.name();
        boolean deleted = name.endsWith(DELETED);
        Path path = Path.of(deleted ? name.substring(0, name.length() - DELETED.length()) : name);
        return new MappedFile(
                mapping.start(), mapping.device(), mapping.inode(), path, deleted ? Optional.empty() : keyOf(path));
    }

    boolean isStillMapped() {
        return MemoryMap.at(page)
                .filter(mapping -> mapping.inode() == inode && mapping.device().equals(device))
                .isPresent();
    }

    /**
     * Returns whether a path leads to this file. The inode alone does not tell, since each mount has its own numbers. The
     * memory map's device does not either: an overlay or Btrfs shows another one there than to {@code stat}.
     */
    boolean isAt(Path file) {
        if (key.isPresent()) {
            return key.equals(keyOf(file));
        }
        // Its first name was gone by then, so only the memory map can show that this is another link to it.
        try {
            long number = (Long) Files.getAttribute(file, "unix:dev");
            String majorMinor = "%02x:%02x".formatted(number >> 8 & 0xfff, (number & 0xff) | (number >> 12 & 0xfff00));
            return majorMinor.equals(device) && Long.valueOf(inode).equals(Files.getAttribute(file, "unix:ino"));
        } catch (IOException gone) {
            return false;
        }
    }

    private static Optional<Object> keyOf(Path file) {
        try {
            return Optional.ofNullable(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (IOException gone) {
            return Optional.empty();
        }
    }
}
