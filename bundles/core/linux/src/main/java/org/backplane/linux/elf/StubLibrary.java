package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.backplane.linux.elf.ElfImage.HEADER_SIZE;
import static org.backplane.linux.elf.ElfImage.SEGMENT_HEADER_SIZE;
import static org.backplane.linux.elf.ElfParser.SYMBOL_SIZE;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.backplane.runtime.Platform;

/**
 * Writes a shared library with no code and no symbols, which only needs one name and says where that is.
 *
 * <p>glibc takes an open library for a needed one if that is its soname, or a name by which it was needed before. So a
 * library that lacks the soname is opened, and then such a stub, which leaves it known by that name.
 */
public final class StubLibrary {
    /** Where the linker looks for the name, beside the stub. */
    public static final String FOLDER = "to";

    // Sizes and constants: elf.h, for 64 bits.
    private static final int TAG_SIZE = 16;
    private static final short ET_DYN = 3;

    private static final int READ_WRITE = 6;
    private static final long DT_SYMENT = 11;
    private static final long LARGEST_PAGE = 1 << 16;

    // The parts, in the order of the file. Each one's address is its offset.
    private static final short SEGMENTS = 3;
    private static final int TAGS = 8;
    private static final int DYNAMIC = HEADER_SIZE + SEGMENTS * SEGMENT_HEADER_SIZE;
    private static final int HASH = DYNAMIC + TAGS * TAG_SIZE;
    private static final int SYMBOLS = HASH + 4 * Integer.BYTES;
    private static final int STRINGS = SYMBOLS + SYMBOL_SIZE;

    private StubLibrary() {}

    public static byte[] to(String name, Platform platform) {
        return write(name, platform, READ_WRITE);
    }

    /** Returns a library that does nothing but ask for an executable stack. */
    public static byte[] askingForExecutableStack(Platform platform) {
        return write("libc.so.6", platform, READ_WRITE | ElfImage.PF_X);
    }

    private static byte[] write(String name, Platform platform, int stackFlags) {
        String path = "$ORIGIN/" + FOLDER;
        byte[] strings = ("\0" + path + "\0" + name + "\0").getBytes(UTF_8);
        ByteBuffer file = ByteBuffer.allocate(STRINGS + strings.length).order(ByteOrder.LITTLE_ENDIAN);

        file.put(new byte[] {0x7f, 'E', 'L', 'F', 2, 1, 1}).position(16); // 64 bits, little-endian, version 1
        file.putShort(ET_DYN).putShort((short) platform.elfMachine()).putInt(1);
        file.putLong(0).putLong(HEADER_SIZE).putLong(0).putInt(0); // No entry point, sections or flags.
        file.putShort(HEADER_SIZE)
                .putShort(SEGMENT_HEADER_SIZE)
                .putShort(SEGMENTS)
                .position(HEADER_SIZE);

        putSegment(file, ElfImage.PT_LOAD, READ_WRITE, 0, file.capacity(), LARGEST_PAGE);
        putSegment(file, ElfImage.PT_DYNAMIC, READ_WRITE, DYNAMIC, TAGS * TAG_SIZE, Long.BYTES);
        putSegment(
                file, ElfImage.PT_GNU_STACK, stackFlags, 0, 0, 16); // Without it, glibc makes every stack executable.

        file.putLong(ElfParser.DT_RPATH).putLong(1); // Unlike a run path, it comes before LD_LIBRARY_PATH.
        file.putLong(ElfParser.DT_NEEDED).putLong(path.length() + 2);
        file.putLong(ElfParser.DT_HASH).putLong(HASH);
        file.putLong(ElfParser.DT_SYMTAB).putLong(SYMBOLS);
        file.putLong(DT_SYMENT).putLong(SYMBOL_SIZE);
        file.putLong(ElfParser.DT_STRTAB).putLong(STRINGS);
        file.putLong(ElfParser.DT_STRSZ).putLong(strings.length);

        file.position(HASH).putInt(1).putInt(1); // One empty bucket, and the null symbol.
        return file.put(STRINGS, strings).array();
    }

    private static void putSegment(ByteBuffer file, int type, int flags, long offset, long size, long alignment) {
        file.putInt(type).putInt(flags).putLong(offset).putLong(offset).putLong(offset);
        file.putLong(size).putLong(size).putLong(alignment);
    }
}
