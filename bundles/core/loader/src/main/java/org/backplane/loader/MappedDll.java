package org.backplane.loader;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Win32;

/**
 * A loaded DLL. Nothing can write to its file, but that can be renamed and another put in its place, as pip does. So a
 * path counts as this DLL only if the file there also has the header that is in memory.
 *
 * @param module its handle, which is the address of its first byte
 */
record MappedDll(long module, Path path, int headerOffset, String fingerprint) implements DynamicLinker.LoadedImage {
    // winnt.h: e_lfanew in IMAGE_DOS_HEADER, and IMAGE_NT_HEADERS64 up to its CheckSum
    private static final int HEADER_OFFSET_FIELD = 0x3c;
    private static final int IMAGE_BASE_FIELD = 48;
    private static final int HEADER_BYTES = 92;

    static MappedDll at(long module) {
        MemorySegment start = MemorySegment.ofAddress(module);
        int offset =
                Ffm.unsafeStruct(start, HEADER_OFFSET_FIELD + Integer.BYTES).get(JAVA_INT, HEADER_OFFSET_FIELD);
        byte[] header = Ffm.unsafeStruct(start, (long) offset + HEADER_BYTES)
                .asSlice(offset)
                .toArray(JAVA_BYTE);
        return new MappedDll(module, Win32.fileOf(module).orElseThrow(), offset, fingerprintOf(header));
    }

    /** The header has the time of linking, the sizes and the checksum. Windows writes the load address into it. */
    private static String fingerprintOf(byte[] header) {
        Arrays.fill(header, IMAGE_BASE_FIELD, IMAGE_BASE_FIELD + Long.BYTES, (byte) 0);
        return Arrays.toString(header);
    }

    @Override
    public boolean isAt(Path file) {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            byte[] header = new byte[HEADER_BYTES];
            in.seek(headerOffset);
            in.readFully(header);
            return fingerprintOf(header).equals(fingerprint) && (!Files.exists(path) || Files.isSameFile(path, file));
        } catch (IOException goneOrShorter) {
            return false;
        }
    }

    @Override
    public boolean isMapped() {
        return Win32.moduleAt(module) == module && Win32.fileOf(module).equals(Optional.of(path));
    }
}
