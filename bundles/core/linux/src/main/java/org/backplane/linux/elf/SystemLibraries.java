package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.runtime.Platform;
import org.jspecify.annotations.Nullable;

/** Where glibc looks when a library has no run path that answers. Relative folders are left out. */
public final class SystemLibraries {
    // sysdeps/generic/dl-cache.h
    private static final String MAGIC = "glibc-ld.so.cache1.1";
    private static final int HEADER_SIZE = 48;
    private static final int ENTRY_SIZE = 24;

    private final List<Path> environment;
    private final List<String> relative;
    private final List<Path> defaults;
    private final byte[] cache;
    /** The cache, one character to a byte, for searching. */
    private final String cacheText;

    public SystemLibraries(@Nullable String ldLibraryPath, Path cacheFile, Platform platform) {
        List<String> entries =
                ldLibraryPath == null || ldLibraryPath.isEmpty() ? List.of() : List.of(ldLibraryPath.split("[:;]", -1));
        this.environment = absolute(entries.stream());
        this.relative = entries.stream().filter(entry -> !entry.startsWith("/")).toList();
        this.defaults = absolute(Stream.of(
                "/lib/" + platform.multiarch(),
                "/usr/lib/" + platform.multiarch(),
                "/lib64",
                "/usr/lib64",
                "/lib",
                "/usr/lib"));
        this.cache = read(cacheFile);
        this.cacheText = new String(cache, StandardCharsets.ISO_8859_1);
    }

    /** Returns the texts that are absolute paths which this JVM can name. */
    public static List<Path> absolute(Stream<String> folders) {
        List<Path> paths = new ArrayList<>();
        folders.filter(folder -> folder.startsWith("/")).forEach(folder -> {
            try {
                paths.add(Path.of(folder));
            } catch (InvalidPathException _) {
                // It could not be opened either.
            }
        });
        return paths;
    }

    private static byte[] read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return in.readNBytes(64 << 20);
        } catch (IOException noCache) {
            return new byte[0];
        }
    }

    /** Returns the folders of {@code LD_LIBRARY_PATH}. */
    public List<Path> environment() {
        return environment;
    }

    /** Returns the entries of {@code LD_LIBRARY_PATH} that were left out. */
    List<String> relative() {
        return relative;
    }

    public List<Path> defaults() {
        return defaults;
    }

    /** Returns the files that the linker's cache has under a name, for any processor. */
    public List<Path> cached(String name) {
        int start = cacheText.indexOf(MAGIC);
        if (start < 0 || cache.length - start < HEADER_SIZE || !cacheText.contains(name + "\0")) {
            return List.of();
        }
        ByteBuffer table =
                ByteBuffer.wrap(cache, start, cache.length - start).slice().order(ByteOrder.LITTLE_ENDIAN);
        long count = Math.min(
                Integer.toUnsignedLong(table.getInt(MAGIC.length())), (table.limit() - HEADER_SIZE) / ENTRY_SIZE);
        String key = name + "\0";
        List<String> files = new ArrayList<>();
        for (int at = HEADER_SIZE; count-- > 0; at += ENTRY_SIZE) {
            // An entry with hardware capabilities is a tuned variant of one that has none.
            if (cacheText.startsWith(key, start + table.getInt(at + 4)) && table.getLong(at + 16) == 0) {
                int value = start + table.getInt(at + 8);
                int end = cacheText.indexOf('\0', value);
                if (value >= 0 && end > value) {
                    files.add(new String(cache, value, end - value, UTF_8));
                }
            }
        }
        return absolute(files.stream());
    }
}
