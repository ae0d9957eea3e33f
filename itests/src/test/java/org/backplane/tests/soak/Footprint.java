package org.backplane.tests.soak;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.backplane.runtime.MemoryMap;

/** What the process holds at one moment, by name. */
record Footprint(SequencedMap<String, Long> amounts) {
    static final double MOST_GROWTH = 0.05;

    /** They fix what the JVM would otherwise size as it likes. The heap's use is measured by itself. */
    static final List<String> JVM_OPTIONS = List.of(
            "-Xms128m",
            "-Xmx128m",
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:-UseDynamicNumberOfCompilerThreads",
            // By default dead classes pile up until they take 40% of metaspace, and the live ones scatter among them.
            "-XX:MinMetaspaceFreeRatio=10",
            "-XX:MaxMetaspaceFreeRatio=10",
            // The JDK caches method handles softly, and those must not look like a leak.
            "-XX:SoftRefLRUPolicyMSPerMB=0");

    /**
     * They do the same for the C library. It would keep up to 40 MiB of ended threads' stacks, and have eight heaps for
     * each core, each with partly used pages of its own.
     */
    static final String GLIBC_TUNABLES = "glibc.pthread.stack_cache_size=0:glibc.malloc.arena_max=1";

    /** The JDK's pools, and Felix's, keep an idle thread for a minute. */
    private static final Duration REST = Duration.ofSeconds(65);

    private static final int SAMPLES = 8;

    /** Rests until idle threads have ended, and returns the least of several samples, between which cleaners run. */
    static Footprint measure() throws Exception {
        Thread.sleep(REST);
        SequencedMap<String, Long> least = new LinkedHashMap<>();
        for (int i = 0; i < SAMPLES; i++) {
            System.gc();
            Thread.sleep(200);
            returnFreeMemory();
            sample().forEach((name, amount) -> least.merge(name, amount, Math::min));
        }
        return new Footprint(least);
    }

    /** The C library keeps what was freed, and that is no growth. */
    private static void returnFreeMemory() throws JMException {
        ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "systemTrimNativeHeap",
                        null,
                        null);
    }

    private static SequencedMap<String, Long> sample() throws IOException {
        SequencedMap<String, Long> amounts = new LinkedHashMap<>();
        amounts.put(
                "resident memory, KiB",
                Files.readAllLines(Path.of("/proc/self/status")).stream()
                        .filter(line -> line.startsWith("VmRSS:"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                        .sum());
        amounts.put(
                "live heap, KiB",
                kibibytes(pool -> pool.getCollectionUsage() != null, MemoryPoolMXBean::getCollectionUsage));
        amounts.put(
                "metaspace, KiB", kibibytes(pool -> pool.getName().equals("Metaspace"), MemoryPoolMXBean::getUsage));
        amounts.put("mappings", mappings());
        amounts.put("descriptors", entries("/proc/self/fd"));
        amounts.put("threads", entries("/proc/self/task"));
        return amounts;
    }

    /** Adjacent ranges with no name count as one, since the JVM cuts its metaspace into 100 to 200 as it commits parts. */
    private static long mappings() {
        long count = 0;
        long endOfUnnamed = 0;
        for (MemoryMap.Mapping mapping : MemoryMap.all()) {
            boolean unnamed = mapping.name().isEmpty();
            if (!unnamed || mapping.start() != endOfUnnamed) {
                count++;
            }
            endOfUnnamed = unnamed ? mapping.end() : 0;
        }
        return count;
    }

    private static long kibibytes(Predicate<MemoryPoolMXBean> pools, Function<MemoryPoolMXBean, MemoryUsage> usage) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pools)
                        .map(usage)
                        .mapToLong(MemoryUsage::getUsed)
                        .sum()
                >> 10;
    }

    private static long entries(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(folder))) {
            return entries.count();
        }
    }

    /** Returns what has grown too much since an earlier moment. */
    List<String> overgrownSince(Footprint earlier) {
        return amounts.keySet().stream()
                .filter(name -> growth(name, earlier) >= MOST_GROWTH)
                .toList();
    }

    void printBeside(Footprint earlier) {
        System.out.printf("%-22s %10s %10s %8s%n", "", "halfway", "end", "growth");
        amounts.forEach((name, amount) -> System.out.printf(
                "%-22s %,10d %,10d %+7.1f%%%n", name, earlier.amounts.get(name), amount, 100 * growth(name, earlier)));
    }

    private double growth(String name, Footprint earlier) {
        return (double) (amounts.get(name) - earlier.amounts.get(name)) / earlier.amounts.get(name);
    }
}
