package org.backplane.windows.pe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.binary.FileKinds;
import org.backplane.runtime.LibraryCopy;

/** A PE file's headers and sections: the part that maps addresses to bytes. Addresses are relative to the image's base. */
final class PeImage {
    // winnt.h: IMAGE_DOS_HEADER
    private static final int DOS_HEADER_SIZE = 64;
    private static final int E_LFANEW = 0x3c;

    // The signature, IMAGE_FILE_HEADER and IMAGE_OPTIONAL_HEADER64, with offsets from the signature.
    private static final int SIGNATURE = 'P' | 'E' << 8;
    private static final int MACHINE = 4;
    private static final int SECTION_COUNT = 6;
    private static final int OPTIONAL_HEADER_SIZE = 20;
    private static final int CHARACTERISTICS = 22;
    private static final int OPTIONAL_HEADER = 24;
    private static final int DIRECTORY_COUNT = 132;
    private static final int DIRECTORIES = 136;

    private static final int MACHINE_AMD64 = 0x8664;
    private static final int PE32_PLUS = 0x20b;
    private static final int FILE_DLL = 0x2000;
    private static final Map<Integer, String> MACHINES =
            Map.of(0x14c, "32-bit x86", 0x1c4, "32-bit Arm", 0x200, "Itanium", 0xaa64, "aarch64");

    // IMAGE_SECTION_HEADER
    private static final int SECTION_SIZE = 40;
    private static final int SECTION_EXECUTE = 1 << 29;
    private static final int SECTION_READ = 1 << 30;
    private static final int SECTION_WRITE = 1 << 31;
    private static final int MOST_SECTIONS = 96;

    private static final int LONGEST_NAME = 8 << 10;

    /** Tables and their names lie close together, so the file is read in blocks and the last one is kept. */
    private static final int BLOCK = 16 << 10;

    /** A real library needs well under a tenth of this. A forged one must not get time or memory without bound. */
    private static final long READ_BUDGET = 256L << 20;

    /** A range of addresses. */
    record Directory(long address, long size) {
        boolean holds(long other) {
            return other >= address && other - address < size;
        }
    }

    private record Section(Directory memory, long offset, long sizeInFile, int flags) {}

    private final Bytes bytes;
    private final ByteBuffer header;
    private final List<Section> sections = new ArrayList<>();
    private byte[] block = new byte[0];
    private long blockOffset;
    private long budget = READ_BUDGET;

    PeImage(Bytes bytes) throws Fault, IOException {
        this.bytes = bytes;
        byte[] head = bytes.upTo(0, 2);
        if (head.length < 2 || head[0] != 'M' || head[1] != 'Z') {
            throw FileKinds.describe(bytes.upTo(0, FileKinds.HEAD));
        }
        long start = unsigned(atOffset(0, DOS_HEADER_SIZE), E_LFANEW);
        ByteBuffer fileHeader = atOffset(start, OPTIONAL_HEADER);
        checkTarget(fileHeader);
        int length = OPTIONAL_HEADER + fileHeader.getChar(OPTIONAL_HEADER_SIZE);
        header = atOffset(start, length);
        int count = header.getChar(SECTION_COUNT);
        if (length < DIRECTORIES || header.getChar(OPTIONAL_HEADER) != PE32_PLUS || count > MOST_SECTIONS) {
            throw Fault.damaged("its header is not that of a 64-bit DLL");
        }
        ByteBuffer table = atOffset(start + length, (long) count * SECTION_SIZE);
        long end = 0;
        for (int at = 0; at < table.limit(); at += SECTION_SIZE) {
            long inFile = unsigned(table, at + 16);
            long inMemory = unsigned(table, at + 8) == 0 ? inFile : unsigned(table, at + 8);
            long offset = unsigned(table, at + 20);
            sections.add(new Section(
                    new Directory(unsigned(table, at + 12), inMemory), offset, inFile, table.getInt(at + 36)));
            end = Math.max(end, inFile == 0 ? 0 : offset + inFile);
        }
        if (end > bytes.size()) {
            throw Fault.truncated(bytes.size(), end);
        }
    }

    private static void checkTarget(ByteBuffer fileHeader) throws Fault {
        if (fileHeader.getInt(0) != SIGNATURE) {
            throw Fault.notALibrary("is a program for DOS or 16-bit Windows");
        }
        int machine = fileHeader.getChar(MACHINE);
        if (machine != MACHINE_AMD64) {
            throw Fault.foreign(MACHINES.getOrDefault(machine, "processor type 0x" + Integer.toHexString(machine)));
        }
        if ((fileHeader.getChar(CHARACTERISTICS) & FILE_DLL) == 0) {
            throw new Fault(Finding.Code.NOT_A_LIBRARY, "is a program", "give the path of a DLL");
        }
    }

    static long unsigned(ByteBuffer buffer, int at) {
        return Integer.toUnsignedLong(buffer.getInt(at));
    }

    /** Returns an entry of the header's directory, whose address is 0 if the file has no such table. */
    Directory directory(int index) {
        int at = DIRECTORIES + index * Long.BYTES;
        return index < unsigned(header, DIRECTORY_COUNT) && at + Long.BYTES <= header.limit()
                ? new Directory(unsigned(header, at), unsigned(header, at + Integer.BYTES))
                : new Directory(0, 0);
    }

    /** Reads exactly this much at an address. */
    ByteBuffer at(long address, long length) throws Fault, IOException {
        if (length > restInFile(address)) {
            throw Fault.damaged("a table runs past the end of its section");
        }
        return atOffset(offsetOf(address), length);
    }

    /** Reads the text at an address, up to its NUL. */
    String string(long address) throws Fault, IOException {
        for (int most : new int[] {128, LONGEST_NAME}) {
            byte[] text = at(address, Math.min(most, restInFile(address))).array();
            for (int end = 0; end < text.length; end++) {
                if (text[end] == 0) {
                    return new String(text, 0, end, UTF_8);
                }
            }
        }
        throw Fault.damaged("a name has no end");
    }

    long offsetOf(long address) throws Fault {
        Section section = sectionAt(address);
        return section.offset() + address - section.memory().address();
    }

    private long restInFile(long address) throws Fault {
        Section section = sectionAt(address);
        return section.sizeInFile() - (address - section.memory().address());
    }

    private Section sectionAt(long address) throws Fault {
        for (Section section : sections) {
            long inside = address - section.memory().address();
            if (inside >= 0 && inside < section.sizeInFile()) {
                return section;
            }
        }
        throw Fault.damaged("it points outside its own sections");
    }

    /** Returns what can be done with an export once the DLL is loaded. PE states no size, so it is the section's rest. */
    LibraryCopy.Export placeOf(long address) {
        for (Section section : sections) {
            Directory memory = section.memory();
            if (memory.holds(address) && (section.flags() & SECTION_READ) != 0) {
                return new LibraryCopy.Export(
                        memory.size() - (address - memory.address()),
                        (section.flags() & SECTION_EXECUTE) != 0,
                        (section.flags() & SECTION_WRITE) != 0);
            }
        }
        return new LibraryCopy.Export(0, false, false);
    }

    private ByteBuffer atOffset(long offset, long length) throws Fault, IOException {
        if (offset + length > bytes.size()) {
            throw Fault.truncated(bytes.size(), offset + length);
        }
        boolean kept = offset >= blockOffset && offset + length <= blockOffset + block.length;
        // Small reads count as more, which bounds their number.
        budget -= Math.max(length, kept ? 128 : BLOCK / 4);
        if (budget < 0) {
            throw Fault.damaged("its tables are far larger than any real library's");
        }
        if (!kept) {
            blockOffset = offset;
            block = bytes.upTo(offset, (int) Math.max(length, BLOCK));
        }
        byte[] part = new byte[(int) length];
        System.arraycopy(block, (int) (offset - blockOffset), part, 0, part.length);
        return ByteBuffer.wrap(part).order(ByteOrder.LITTLE_ENDIAN);
    }
}
