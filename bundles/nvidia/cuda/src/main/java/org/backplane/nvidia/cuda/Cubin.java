package org.backplane.nvidia.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Machine code in a 64-bit ELF file. */
final class Cubin implements ModuleImage {
    static final int MAGIC = 0x464C457F;

    private static final int HEADER = 64;
    private static final int SECTION = 64;
    private static final int SEGMENT = 56;
    private static final int EM_CUDA = 190;
    private static final int SHT_NOBITS = 8;
    /** NVIDIA's own section types for global, local, shared and reserved memory, which have no bytes in the file. */
    private static final Set<Integer> UNSTORED = Set.of(SHT_NOBITS, 0x70000007, 0x70000009, 0x7000000a, 0x70000015);

    // A kernel's section .nv.info.NAME is a list of: a format, an attribute, and a 16-bit value or length.
    private static final int WITH_LENGTH = 4;
    private static final int PARAMETER = 0x17;
    private static final int LARGE_PARAMETER = 0x45;

    private final byte[] bytes;
    private final ByteBuffer code;
    private final Map<String, ByteBuffer> sections = new HashMap<>();

    Cubin(byte[] bytes) {
        this.bytes = bytes;
        this.code = ModuleImage.view(bytes);
        part(0, HEADER);
        if (code.get(4) != 2 || code.getChar(18) != EM_CUDA) {
            throw new IllegalArgumentException(
                    "the code is an ELF file for the host, and not a cubin: build it with nvcc -cubin");
        }
        part(code.getLong(32), (long) code.getChar(56) * SEGMENT);
        ByteBuffer table = part(code.getLong(40), (long) code.getChar(60) * SECTION);
        if (code.getChar(62) >= code.getChar(60)) {
            throw ModuleImage.cutShort("cubin", code);
        }
        ByteBuffer names = contents(table, code.getChar(62) * SECTION);
        for (int at = 0; at < table.limit(); at += SECTION) {
            sections.put(name(names, table.getInt(at)), contents(table, at));
        }
    }

    private ByteBuffer contents(ByteBuffer table, int at) {
        return UNSTORED.contains(table.getInt(at + 4))
                ? part(0, 0)
                : part(table.getLong(at + 24), table.getLong(at + 32));
    }

    private ByteBuffer part(long offset, long size) {
        if (offset < 0 || size < 0 || size > code.limit() - offset) {
            throw ModuleImage.cutShort("cubin", code);
        }
        return code.slice((int) offset, (int) size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private String name(ByteBuffer names, int start) {
        for (int end = start; end >= 0 && end < names.limit(); end++) {
            if (names.get(end) == 0) {
                return UTF_8.decode(names.slice(start, end - start)).toString();
            }
        }
        throw ModuleImage.cutShort("cubin", code);
    }

    @Override
    public byte[] bytes() {
        return bytes;
    }

    @Override
    public Optional<List<Integer>> parameterSizes(String kernel) {
        ByteBuffer info = sections.get(".nv.info." + kernel);
        if (info == null) {
            return Optional.empty();
        }
        SortedMap<Integer, Integer> sizes = new TreeMap<>();
        for (int at = 0; at + 4 <= info.limit(); at += 4 + (info.get(at) == WITH_LENGTH ? info.getChar(at + 2) : 0)) {
            int attribute = info.get(at + 1);
            if ((attribute == PARAMETER || attribute == LARGE_PARAMETER) && at + 16 <= info.limit()) {
                int packed = info.getInt(at + 12);
                sizes.put((int) info.getChar(at + 8), attribute == PARAMETER ? packed >>> 18 : packed & 0xffff);
            }
        }
        return Optional.of(List.copyOf(sizes.values()));
    }
}
