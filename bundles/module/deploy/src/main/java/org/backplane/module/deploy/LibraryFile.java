package org.backplane.module.deploy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a library's file says before it is loaded. */
final class LibraryFile {
    private static final Pattern NAME = Pattern.compile("(?!\\.)(?:lib(?=[^.]))?(.+?)\\.(?i:so)(?:\\.\\d+)*");

    // From Elf64_Ehdr in elf.h.
    private static final int MAGIC = 0x464c457f;
    private static final int HEADER_BYTES = 64;
    private static final int E_SHOFF = 40;
    private static final int E_SHENTSIZE = 58;
    private static final int E_SHNUM = 60;

    private LibraryFile() {}

    /** Returns {@code add} for {@code add.so}, {@code libadd.so} or {@code libadd.so.1}, and nothing for other files. */
    static Optional<String> moduleName(Path file) {
        Matcher name = NAME.matcher(String.valueOf(file.getFileName()));
        return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
    }

    /**
     * Returns whether it ends before its section headers do, which linkers write last. It might load all the same, but
     * its copier is not done.
     */
    static boolean isCutShort(Path file) throws IOException {
        ByteBuffer header;
        try (InputStream in = Files.newInputStream(file)) {
            header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
        }
        if (header.limit() < HEADER_BYTES) {
            return true;
        }
        long table = (long) header.getChar(E_SHENTSIZE) * header.getChar(E_SHNUM);
        return header.getInt(0) == MAGIC && Files.size(file) < header.getLong(E_SHOFF) + table;
    }
}
