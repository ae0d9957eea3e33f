package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.runtime.Platform;

/** Reads the dynamic section of an {@link ElfImage}, and the tables that it points to. */
final class ElfParser {
    // elf.h
    static final long DT_NEEDED = 1;
    static final long DT_HASH = 4;
    static final long DT_STRTAB = 5;
    static final long DT_SYMTAB = 6;
    static final long DT_STRSZ = 10;
    private static final long DT_SONAME = 14;
    static final long DT_RPATH = 15;
    private static final long DT_RUNPATH = 29;
    private static final long DT_PLTRELSZ = 2;
    private static final long DT_RELA = 7;
    private static final long DT_RELASZ = 8;
    private static final long DT_JMPREL = 23;
    private static final long DT_GNU_HASH = 0x6ffffef5;
    private static final long DT_FLAGS_1 = 0x6ffffffb;
    private static final long DT_VERDEF = 0x6ffffffc;
    private static final long DT_VERNEED = 0x6ffffffe;
    private static final long DF_1_NODELETE = 8;
    private static final long DF_1_NOOPEN = 0x40;
    private static final long DF_1_PIE = 0x8000000;
    private static final int VER_FLG_WEAK = 2;
    private static final int STB_GNU_UNIQUE = 10;
    static final int SYMBOL_SIZE = 24;
    private static final int RELOCATION_SIZE = 24;

    private static final int MOST_ENTRIES = 4096;
    private static final int LONGEST_STRING = 64 << 10;
    private static final int CHUNK = 4096;
    private static final int MOST_SYMBOLS = 1 << 20;
    private static final int MOST_NAME_BYTES = 128 << 20;

    private final ElfImage image;
    private final Map<Long, Long> tags = new HashMap<>();
    private final List<Long> needed = new ArrayList<>();

    private ElfParser(ElfImage image) {
        this.image = image;
    }

    /** Parses a file that starts as ELF does. Looking for what pins it reads its whole symbol table, so that is optional. */
    static ElfFile parse(Bytes bytes, Platform platform, boolean findPin) throws Fault, IOException {
        return of(bytes, platform).parse(findPin);
    }

    static ElfParser of(Bytes bytes, Platform platform) throws Fault, IOException {
        return new ElfParser(new ElfImage(bytes, platform));
    }

    ElfFile parse(boolean findPin) throws Fault, IOException {
        ByteBuffer entries = image.dynamicSection(MOST_ENTRIES * 16);
        for (int at = 0; at + 16 <= entries.limit() && entries.getLong(at) != 0; at += 16) {
            if (entries.getLong(at) == DT_NEEDED) {
                needed.add(entries.getLong(at + 8));
            } else {
                tags.put(entries.getLong(at), entries.getLong(at + 8));
            }
        }
        long flags = tags.getOrDefault(DT_FLAGS_1, 0L);
        if ((flags & (DF_1_PIE | DF_1_NOOPEN)) != 0) {
            throw Fault.notALibrary((flags & DF_1_PIE) != 0 ? "is a program" : "is linked with -z nodlopen");
        }
        List<String> names = new ArrayList<>();
        for (long offset : needed) {
            names.add(string(offset));
        }
        Optional<List<String>> runpath = text(DT_RUNPATH).map(ElfParser::split);
        Optional<String> pin = Optional.empty();
        if (findPin) {
            pin = (flags & DF_1_NODELETE) != 0 ? Optional.of("is linked with -z nodelete") : uniqueSymbol();
        }
        return new ElfFile(
                text(DT_SONAME),
                names,
                runpath.isPresent()
                        ? List.of()
                        : text(DT_RPATH).map(ElfParser::split).orElse(List.of()),
                runpath,
                neededVersions(),
                definedVersions(),
                pin,
                ElfInspector.isSharedRuntime(text(DT_SONAME).orElse("")) ? Set.of() : imports(),
                image.asksForExecutableStack(),
                image.threadStorage());
    }

    /** Undefined symbols have no hash, so with a GNU hash table they all come before the first symbol that has one. */
    private Set<String> imports() throws Fault, IOException {
        long count = symbolCount();
        long unhashed = tags.containsKey(DT_GNU_HASH) ? unsigned(image.at(required(DT_GNU_HASH), 16), 4) : count;
        if (tags.containsKey(DT_GNU_HASH) && count == unhashed) {
            // The hash table of a library that exports nothing does not tell how many symbols there are.
            unhashed = Math.max(unhashed, Math.max(relocated(DT_RELA, DT_RELASZ), relocated(DT_JMPREL, DT_PLTRELSZ)));
        }
        Set<String> names = new TreeSet<>();
        for (long first = 0; first < unhashed; first += CHUNK) {
            int length = (int) Math.min(CHUNK, unhashed - first) * SYMBOL_SIZE;
            ByteBuffer symbols = image.at(required(DT_SYMTAB) + first * SYMBOL_SIZE, length);
            for (int at = 0; at < length; at += SYMBOL_SIZE) {
                if (symbols.getShort(at + 6) == 0 && unsigned(symbols, at) != 0) {
                    names.add(string(unsigned(symbols, at)));
                }
            }
        }
        return names;
    }

    /** Returns one more than the highest symbol that a table of {@code Elf64_Rela} names. */
    private long relocated(long tableTag, long sizeTag) throws Fault, IOException {
        long entries = tags.containsKey(tableTag) ? required(sizeTag) / RELOCATION_SIZE : 0;
        long count = 0;
        for (long first = 0; first < entries; first += CHUNK) {
            int length = (int) Math.min(CHUNK, entries - first) * RELOCATION_SIZE;
            ByteBuffer table = image.at(required(tableTag) + first * RELOCATION_SIZE, length);
            for (int at = 0; at < length; at += RELOCATION_SIZE) {
                count = Math.max(count, unsigned(table, at + 12) + 1);
            }
        }
        return count;
    }

    private static List<String> split(String path) {
        return Stream.of(path.split(":", -1)).limit(MOST_ENTRIES).toList();
    }

    private long required(long tag) throws Fault {
        Long value = tags.get(tag);
        if (value == null) {
            throw Fault.damaged("its dynamic section lacks a table");
        }
        return value;
    }

    private Optional<String> text(long tag) throws Fault, IOException {
        return tags.containsKey(tag) ? Optional.of(string(required(tag))) : Optional.empty();
    }

    private String string(long offset) throws Fault, IOException {
        for (int most : new int[] {256, LONGEST_STRING}) {
            byte[] text = image.upTo(required(DT_STRTAB) + offset, most).array();
            for (int end = 0; end < text.length; end++) {
                if (text[end] == 0) {
                    return new String(text, 0, end, UTF_8);
                }
            }
        }
        throw Fault.damaged("a name has no end");
    }

    private static long unsigned(ByteBuffer buffer, int at) {
        return Integer.toUnsignedLong(buffer.getInt(at));
    }

    /** Returns the addresses in a list whose entries each hold the distance to the next. */
    private List<Long> chain(long first, int nextField) throws Fault, IOException {
        List<Long> addresses = new ArrayList<>(List.of(first));
        for (long step; (step = unsigned(image.at(addresses.getLast() + nextField, 4), 0)) != 0; ) {
            if (addresses.size() == MOST_ENTRIES) {
                throw Fault.damaged("a list of versions has no end");
            }
            addresses.add(addresses.getLast() + step);
        }
        return addresses;
    }

    /** Walks {@code Elf64_Verneed} entries, and their {@code Elf64_Vernaux}. */
    private Map<String, List<String>> neededVersions() throws Fault, IOException {
        Map<String, List<String>> versions = new LinkedHashMap<>();
        for (long entry : tags.containsKey(DT_VERNEED) ? chain(required(DT_VERNEED), 12) : List.<Long>of()) {
            ByteBuffer need = image.at(entry, 16);
            List<String> names = versions.computeIfAbsent(string(unsigned(need, 4)), _ -> new ArrayList<>());
            for (long each : chain(entry + unsigned(need, 8), 12)) {
                ByteBuffer version = image.at(each, 16);
                if ((version.getShort(4) & VER_FLG_WEAK) == 0) {
                    names.add(string(unsigned(version, 8)));
                }
            }
        }
        return versions;
    }

    /** Walks {@code Elf64_Verdef} entries, and the first {@code Elf64_Verdaux} of each. */
    private Set<String> definedVersions() throws Fault, IOException {
        Set<String> versions = new LinkedHashSet<>();
        for (long entry : tags.containsKey(DT_VERDEF) ? chain(required(DT_VERDEF), 16) : List.<Long>of()) {
            versions.add(string(unsigned(image.at(entry + unsigned(image.at(entry, 20), 12), 4), 0)));
        }
        return versions;
    }

    private Optional<String> uniqueSymbol() throws Fault, IOException {
        long count = symbolCount();
        for (long first = 0; first < count; first += CHUNK) {
            int length = (int) Math.min(CHUNK, count - first) * SYMBOL_SIZE;
            ByteBuffer symbols = image.at(required(DT_SYMTAB) + first * SYMBOL_SIZE, length);
            for (int at = 0; at < length; at += SYMBOL_SIZE) {
                if ((symbols.get(at + 4) & 0xff) >> 4 == STB_GNU_UNIQUE && symbols.getShort(at + 6) != 0) {
                    return Optional.of("has the C++ unique symbol " + string(unsigned(symbols, at)));
                }
            }
        }
        return Optional.empty();
    }

    /** Reads every dynamic symbol. Call {@link #parse(boolean)} first. */
    List<SymbolTable.Symbol> symbols() throws Fault, IOException {
        long count = symbolCount();
        if (count > MOST_SYMBOLS || Long.compareUnsigned(required(DT_STRSZ), MOST_NAME_BYTES) > 0) {
            throw Fault.damaged("its tables are far larger than any real library's");
        }
        byte[] names = image.at(required(DT_STRTAB), (int) required(DT_STRSZ)).array();
        ByteBuffer table = image.at(required(DT_SYMTAB), (int) count * SYMBOL_SIZE);
        long namesAt = image.offsetOf(required(DT_STRTAB));
        long tableAt = image.offsetOf(required(DT_SYMTAB));
        List<SymbolTable.Symbol> symbols = new ArrayList<>();
        long nameBytes = 0;
        for (int at = 0; at < table.limit(); at += SYMBOL_SIZE) {
            int start = (int) Math.min(unsigned(table, at), names.length);
            int end = start;
            while (end < names.length && names[end] != 0) {
                end++;
            }
            nameBytes += end - start;
            if (end == names.length || nameBytes > MOST_NAME_BYTES) {
                throw Fault.damaged("a name has no end");
            }
            symbols.add(new SymbolTable.Symbol(
                    new String(names, start, end - start, UTF_8),
                    tableAt + at,
                    namesAt + start,
                    table.get(at + 4) & 0xff,
                    table.getShort(at + 6) != 0,
                    image.placeOf(table.getLong(at + 8), table.getLong(at + 16))));
        }
        return symbols;
    }

    /** Only the hash table tells: a GNU one ends with the chain of its highest bucket, whose last word is odd. */
    private long symbolCount() throws Fault, IOException {
        if (!tags.containsKey(DT_GNU_HASH)) {
            return tags.containsKey(DT_HASH) ? unsigned(image.at(required(DT_HASH), 8), 4) : 0;
        }
        ByteBuffer header = image.at(required(DT_GNU_HASH), 16);
        long bucketCount = unsigned(header, 0);
        long firstHashed = unsigned(header, 4);
        long buckets = required(DT_GNU_HASH) + 16 + 8 * unsigned(header, 8);
        long last = 0;
        for (long first = 0; first < bucketCount; first += CHUNK) {
            ByteBuffer words = image.at(buckets + 4 * first, 4 * (int) Math.min(CHUNK, bucketCount - first));
            for (int at = 0; at < words.limit(); at += 4) {
                last = Math.max(last, unsigned(words, at));
            }
        }
        if (last == 0 || last < firstHashed) {
            return firstHashed;
        }
        while ((image.at(buckets + 4 * (bucketCount + last - firstHashed), 4).getInt(0) & 1) == 0) {
            last++;
        }
        return last + 1;
    }
}
