package org.backplane.linux.elf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Platform;

/** An ELF file's header and segments: the part that maps addresses to bytes. Section headers are never read. */
final class ElfImage {
    // elf.h
    static final short HEADER_SIZE = 64;
    static final short SEGMENT_HEADER_SIZE = 56;
    private static final int ET_REL = 1;
    private static final int ET_DYN = 3;
    static final int PT_LOAD = 1;
    static final int PT_DYNAMIC = 2;
    private static final int PT_TLS = 7;
    static final int PT_GNU_STACK = 0x6474e551;
    private static final int PT_GNU_RELRO = 0x6474e552;
    static final int PF_X = 1;
    private static final int PF_W = 2;
    private static final int PF_R = 4;
    private static final Map<Integer, String> MACHINES = Map.of(
            3,
            "x86",
            8,
            "MIPS",
            20,
            "PowerPC",
            21,
            "PowerPC 64",
            22,
            "s390",
            40,
            "Arm",
            62,
            "x86-64",
            183,
            "aarch64",
            243,
            "RISC-V",
            258,
            "LoongArch");
    private static final Map<Integer, String> SYSTEMS =
            Map.of(1, "HP-UX", 2, "NetBSD", 6, "Solaris", 7, "AIX", 9, "FreeBSD", 12, "OpenBSD");
    private static final int EM_CUDA = 190;

    /** A real library needs well under a tenth of this. A forged one must not get time or memory without bound. */
    private static final long READ_BUDGET = 256L << 20;

    private record Segment(long address, long offset, long size, long sizeInMemory, int flags) {
        boolean holds(long other) {
            return other >= address && other - address < sizeInMemory;
        }
    }

    private final Bytes bytes;
    private final List<Segment> loads = new ArrayList<>();
    /** Writable only until the dynamic linker has relocated them. */
    private final List<Segment> sealed = new ArrayList<>();

    private final Segment dynamic;
    private long budget = READ_BUDGET;
    private boolean executableStack;
    private long threadStorage;

    ElfImage(Bytes bytes, Platform platform) throws Fault, IOException {
        this.bytes = bytes;
        ByteBuffer header = atOffset(0, HEADER_SIZE);
        checkTarget(header, platform);
        if (header.getShort(54) != SEGMENT_HEADER_SIZE) {
            throw Fault.damaged("its program headers have the wrong size");
        }
        int count = Short.toUnsignedInt(header.getShort(56));
        ByteBuffer table = atOffset(header.getLong(32), count * SEGMENT_HEADER_SIZE);
        // With no word on its stack, a library gets an executable one on x86-64, and not on aarch64.
        executableStack = platform == Platform.LINUX_X86_64;
        Segment found = null;
        long end = 0;
        for (int at = 0; at < table.limit(); at += SEGMENT_HEADER_SIZE) {
            Segment segment = new Segment(
                    table.getLong(at + 16),
                    table.getLong(at + 8),
                    table.getLong(at + 32),
                    table.getLong(at + 40),
                    table.getInt(at + 4));
            if (table.getInt(at) == PT_LOAD) {
                if ((segment.address() | segment.offset() | segment.size() | (segment.offset() + segment.size())) < 0) {
                    throw Fault.damaged("a segment has an impossible size");
                }
                loads.add(segment);
                end = Math.max(end, segment.size() == 0 ? 0 : segment.offset() + segment.size());
            } else if (table.getInt(at) == PT_DYNAMIC && segment.size() > 0) {
                found = segment;
            } else if (table.getInt(at) == PT_GNU_RELRO && sealed.isEmpty()) {
                sealed.add(segment);
            } else if (table.getInt(at) == PT_GNU_STACK) {
                executableStack = (segment.flags() & PF_X) != 0;
            } else if (table.getInt(at) == PT_TLS) {
                threadStorage = Math.clamp(segment.sizeInMemory(), 0, Integer.MAX_VALUE);
            }
        }
        if (end > bytes.size()) {
            throw Fault.truncated(bytes.size(), end);
        }
        if (found == null || loads.size() > 1000) {
            throw Fault.notALibrary("has no usable dynamic section, like a file of debugging symbols");
        }
        dynamic = found;
    }

    /** Throws if the file ends before its section headers do, which linkers write last. It might load, but its copier is not done. */
    void requireSectionHeaders() throws Fault, IOException {
        ByteBuffer header = atOffset(0, HEADER_SIZE);
        long end = header.getLong(40) + (long) header.getChar(58) * header.getChar(60);
        if (end > bytes.size()) {
            throw Fault.truncated(bytes.size(), end);
        }
    }

    private static void checkTarget(ByteBuffer header, Platform platform) throws Fault {
        boolean bigEndian = header.get(5) == 2;
        int machine = Short.toUnsignedInt(bigEndian ? Short.reverseBytes(header.getShort(18)) : header.getShort(18));
        if (machine == EM_CUDA) {
            throw Fault.notALibrary("is GPU code (a cubin)");
        }
        if (machine != platform.elfMachine() || header.get(4) != 2 || header.get(5) != 1) {
            String name = MACHINES.getOrDefault(machine, "processor type " + machine);
            throw Fault.foreign((header.get(4) == 1 ? "32-bit " : "") + (bigEndian ? "big-endian " : "") + name);
        }
        int system = Byte.toUnsignedInt(header.get(7));
        if (system != 0 && system != 3) {
            throw Fault.foreign(SYSTEMS.getOrDefault(system, "operating system type " + system));
        }
        if (header.getShort(16) != ET_DYN) {
            throw Fault.notALibrary(
                    header.getShort(16) == ET_REL
                            ? "is an object file that was never linked"
                            : "is a program or a core dump");
        }
    }

    boolean asksForExecutableStack() {
        return executableStack;
    }

    long threadStorage() {
        return threadStorage;
    }

    ByteBuffer dynamicSection(int mostBytes) throws Fault, IOException {
        return upTo(dynamic.address(), (int) Math.min(dynamic.size(), mostBytes));
    }

    /** Reads exactly this much at a virtual address. */
    ByteBuffer at(long address, int length) throws Fault, IOException {
        ByteBuffer buffer = upTo(address, length);
        if (buffer.limit() < length) {
            throw Fault.damaged("a table runs past the end of its segment");
        }
        return buffer;
    }

    /** Reads at a virtual address, and stops at the end of the segment. */
    ByteBuffer upTo(long address, int most) throws Fault, IOException {
        Segment load = segmentAt(address);
        return atOffset(offsetOf(address), (int) Math.min(most, load.size() - (address - load.address())));
    }

    long offsetOf(long address) throws Fault {
        Segment load = segmentAt(address);
        return load.offset() + address - load.address();
    }

    private Segment segmentAt(long address) throws Fault {
        for (Segment load : loads) {
            long inside = address - load.address();
            if (address >= 0 && inside >= 0 && inside < load.size()) {
                return load;
            }
        }
        throw Fault.damaged("it points outside its own segments");
    }

    /** Returns what can be done with a symbol once the library is loaded. */
    LibraryCopy.Export placeOf(long address, long statedSize) {
        for (Segment load : loads) {
            if (load.holds(address) && (load.flags() & PF_R) != 0) {
                long rest = load.sizeInMemory() - (address - load.address());
                return new LibraryCopy.Export(
                        statedSize > 0 ? Math.min(statedSize, rest) : rest,
                        (load.flags() & PF_X) != 0,
                        (load.flags() & PF_W) != 0 && sealed.stream().noneMatch(part -> part.holds(address)));
            }
        }
        return new LibraryCopy.Export(0, false, false);
    }

    private ByteBuffer atOffset(long offset, int length) throws Fault, IOException {
        if (offset < 0 || offset + length < 0) {
            throw Fault.damaged("it has an impossible offset");
        }
        if (offset + length > bytes.size()) {
            throw Fault.truncated(bytes.size(), offset + length);
        }
        // Small reads count as a page, which also bounds their number.
        budget -= Math.max(length, 4096);
        if (budget < 0) {
            throw Fault.damaged("its tables are far larger than any real library's");
        }
        return ByteBuffer.wrap(bytes.upTo(offset, length)).order(ByteOrder.LITTLE_ENDIAN);
    }
}
