package org.backplane.tests.soak;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.backplane.runtime.MemoryMap;

/** What the process holds at one moment, by name. */
record Footprint(SequencedMap<String, Long> amounts, SequencedMap<String, Long> owners) {
    static final double MOST_GROWTH = 0.05;

    /** The JDK's pools, and Felix's, keep an idle thread for a minute. */
    private static final Duration REST = Duration.ofSeconds(65);

    private static final int SAMPLES = 8;

    /** Rests until idle threads have ended, and returns the least of several samples, between which cleaners run. */
    static Footprint measure() throws Exception {
        Thread.sleep(REST);
        SequencedMap<String, Long> least = new LinkedHashMap<>();
        SequencedMap<String, Long> owners = new LinkedHashMap<>();
        for (int i = 0; i < SAMPLES; i++) {
            System.gc();
            Thread.sleep(200);
            returnFreeMemory();
            sample().forEach((name, amount) -> least.merge(name, amount, Math::min));
            MemoryOwners.sample().forEach((name, amount) -> owners.merge(name, amount, Math::min));
        }
        return new Footprint(least, owners);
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
        amounts.put("resident memory, KiB", MemoryOwners.status("VmRSS"));
        amounts.put(
                "live heap, KiB",
                MemoryOwners.kibibytes(
                        pool -> pool.getCollectionUsage() != null,
                        pool -> pool.getCollectionUsage().getUsed()));
        amounts.put(
                "metaspace, KiB",
                MemoryOwners.kibibytes(
                        pool -> pool.getName().equals("Metaspace"),
                        pool -> pool.getUsage().getUsed()));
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

    void print() {
        amounts.forEach((name, amount) -> System.out.printf("%-22s %,10d%n", name, amount));
        owners.forEach((name, amount) -> System.out.printf("%-22s %,10d%n", name, amount));
    }

    void printBeside(Footprint earlier) {
        System.out.printf("%-22s %10s %10s %8s%n", "", "halfway", "end", "growth");
        amounts.forEach((name, amount) -> System.out.printf(
                "%-22s %,10d %,10d %+7.1f%%%n", name, earlier.amounts.get(name), amount, 100 * growth(name, earlier)));
        owners.forEach((name, amount) -> System.out.printf(
                "%-22s %,10d %,10d %+,8d KiB%n",
                name, earlier.owners.get(name), amount, amount - earlier.owners.get(name)));
    }

    private double growth(String name, Footprint earlier) {
        return (double) (amounts.get(name) - earlier.amounts.get(name)) / earlier.amounts.get(name);
    }
}
