package org.backplane.tests.soak;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** The largest parts of the process's memory, in KiB. They explain a growth, and are not judged themselves. */
final class MemoryOwners {
    private static final int MALLINFO_FIELDS = 10;
    private static final int HBLKHD = 4;
    private static final int UORDBLKS = 7;
    private static final int FORDBLKS = 8;

    private MemoryOwners() {}

    static SequencedMap<String, Long> sample() throws IOException {
        SequencedMap<String, Long> parts = new LinkedHashMap<>();
        Predicate<MemoryPoolMXBean> code = pool -> pool.getName().startsWith("Code");
        parts.put("heap, committed", committed(pool -> pool.getType() == MemoryType.HEAP));
        parts.put("metaspace, committed", committed(pool -> pool.getName().equals("Metaspace")));
        parts.put("code cache, committed", committed(code));
        parts.put("code cache, in use", kibibytes(code, pool -> pool.getUsage().getUsed()));
        long[] malloc = mallinfo();
        parts.put("malloc, in use", (malloc[UORDBLKS] + malloc[HBLKHD]) >> 10);
        parts.put("malloc, free", malloc[FORDBLKS] >> 10);
        parts.put("files, resident", status("RssFile") + status("RssShmem"));
        return parts;
    }

    static long status(String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith(field + ":"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    private static long committed(Predicate<MemoryPoolMXBean> pools) {
        return kibibytes(pools, pool -> pool.getUsage().getCommitted());
    }

    static long kibibytes(Predicate<MemoryPoolMXBean> pools, ToLongFunction<MemoryPoolMXBean> bytes) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pools)
                        .mapToLong(bytes)
                        .sum()
                >> 10;
    }

    private static long[] mallinfo() {
        Linker linker = Linker.nativeLinker();
        MemoryLayout info = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(MALLINFO_FIELDS, JAVA_LONG));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = (MemorySegment) linker.downcallHandle(
                            linker.defaultLookup().find("mallinfo2").orElseThrow(), FunctionDescriptor.of(info))
                    .invoke(arena);
            return result.toArray(JAVA_LONG);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
