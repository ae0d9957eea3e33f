package org.backplane.benchmarks.scale;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * The memory that this process holds on to, in bytes. The whole heap must be resident from the start.
 *
 * @param heap what a full collection leaves
 * @param resident after the C library has given back what is free
 */
record Footprint(long heap, long resident) {
    static Footprint now() throws IOException, JMException {
        System.gc();
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "systemTrimNativeHeap",
                        null,
                        null);
        long kilobytes = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
        return new Footprint(heap, kilobytes * 1024);
    }

    /** Returns what has been added since, which may be less than nothing. */
    Footprint since(Footprint earlier) {
        return new Footprint(heap - earlier.heap, resident - earlier.resident);
    }
}
