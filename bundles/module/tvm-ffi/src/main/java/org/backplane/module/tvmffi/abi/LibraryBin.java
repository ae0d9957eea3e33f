package org.backplane.module.tvmffi.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Parses the import tree that a library embeds. Every number is checked against the bytes that are left before it is
 * used, so time and memory are bounded by the input's size and by the limits here.
 *
 * <p>All numbers are 64 bits, little endian. In order: the size of the rest; the row pointers and the child indices,
 * each as a count and values; and for each module its kind and, unless that is {@code _lib}, its blob, each as a length
 * and bytes. Module {@code i} imports the children from row pointer {@code i} up to the next.
 */
public final class LibraryBin {
    public static final String LIBRARY = "_lib";

    private static final int MOST_MODULES = 65_536;
    private static final int MOST_IMPORTS = 1 << 20;
    private static final int LONGEST_KIND = 256;
    private static final ValueLayout.OfLong NUMBER = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** One module. Its blob is a view of the input. */
    public record Entry(String kind, MemorySegment blob, List<Integer> imports) {
        public boolean isLibrary() {
            return kind.equals(LIBRARY);
        }
    }

    /** Says what is wrong with the bytes. */
    public static final class Malformed extends Exception {
        private static final long serialVersionUID = 1;

        Malformed(String problem) {
            super(problem, null, false, false);
        }
    }

    private MemorySegment rest;

    private LibraryBin(MemorySegment bytes) {
        this.rest = bytes;
    }

    /** Returns the modules, the root first. There is at least one, at most one is the library, and there is no cycle. */
    public static List<Entry> parse(MemorySegment bytes) throws Malformed {
        return new LibraryBin(new LibraryBin(bytes).sized("its content", Long.MAX_VALUE)).entries();
    }

    private List<Entry> entries() throws Malformed {
        long[] rows = numbers("row pointers", MOST_MODULES + 1);
        long[] children = numbers("child indices", MOST_IMPORTS);
        int count = rows.length - 1;
        if (count < 1) {
            throw new Malformed("it has no modules");
        }
        if (rows[0] != 0
                || rows[count] != children.length
                || IntStream.range(0, count).anyMatch(i -> rows[i] > rows[i + 1])) {
            throw new Malformed(
                    "its row pointers do not rise from 0 to the number of child indices, " + children.length);
        }
        for (long child : children) {
            if (child < 0 || child >= count) {
                throw new Malformed("it imports module " + Long.toUnsignedString(child) + ", and has only " + count);
            }
        }
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String kind =
                    new String(sized("the kind of module " + i, LONGEST_KIND).toArray(JAVA_BYTE), UTF_8);
            if (kind.isEmpty() || kind.chars().anyMatch(Character::isISOControl)) {
                throw new Malformed("the kind of module " + i + " is not a name");
            }
            MemorySegment blob =
                    kind.equals(LIBRARY) ? rest.asSlice(0, 0) : sized("the blob of module " + i, Integer.MAX_VALUE - 8);
            entries.add(new Entry(
                    kind,
                    blob,
                    Arrays.stream(children, (int) rows[i], (int) rows[i + 1])
                            .mapToObj(child -> (int) child)
                            .toList()));
        }
        if (entries.stream().filter(Entry::isLibrary).count() > 1) {
            throw new Malformed("it has more than one " + LIBRARY);
        }
        requireNoCycle(entries);
        return entries;
    }

    /** Takes away modules that nothing imports, until none is left. */
    private static void requireNoCycle(List<Entry> entries) throws Malformed {
        int[] importers = new int[entries.size()];
        entries.forEach(entry -> entry.imports().forEach(child -> importers[child]++));
        Deque<Integer> free = new ArrayDeque<>();
        IntStream.range(0, importers.length).filter(i -> importers[i] == 0).forEach(free::add);
        while (!free.isEmpty()) {
            for (int child : entries.get(free.pop()).imports()) {
                if (--importers[child] == 0) {
                    free.add(child);
                }
            }
        }
        if (IntStream.of(importers).anyMatch(left -> left > 0)) {
            throw new Malformed("its imports form a cycle");
        }
    }

    private long[] numbers(String what, int most) throws Malformed {
        return take(what, count(what, most, Long.BYTES) * Long.BYTES).toArray(NUMBER);
    }

    private MemorySegment sized(String what, long most) throws Malformed {
        return take(what, count(what, most, 1));
    }

    private long count(String what, long most, int bytesEach) throws Malformed {
        long count = take("the size of " + what, Long.BYTES).get(NUMBER, 0);
        if (count < 0 || count > rest.byteSize() / bytesEach) {
            throw new Malformed("it is cut off: the size of %s is %s, and %d bytes are left"
                    .formatted(what, Long.toUnsignedString(count), rest.byteSize()));
        }
        if (count > most) {
            throw new Malformed("the size of " + what + " is " + count + ", and the limit is " + most);
        }
        return count;
    }

    private MemorySegment take(String what, long size) throws Malformed {
        if (size > rest.byteSize()) {
            throw new Malformed("it is cut off before " + what);
        }
        MemorySegment taken = rest.asSlice(0, size);
        rest = rest.asSlice(size);
        return taken;
    }
}
