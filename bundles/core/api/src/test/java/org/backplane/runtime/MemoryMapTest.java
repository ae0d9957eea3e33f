package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryMapTest {
    @Test
    void findsAFileWhateverItsNameAndOnAnInterruptedThread(@TempDir Path folder) throws IOException {
        assumeTrue(Platform.current().isPresent());
        Path file = Files.write(folder.resolve("two  spaces\rand\nline ends "), new byte[4096])
                .toRealPath();
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file)) {
            long address =
                    channel.map(FileChannel.MapMode.READ_ONLY, 0, 4096, arena).address();
            MemoryMap.Mapping mapping;
            Thread.currentThread().interrupt();
            try {
                mapping = MemoryMap.at(address + 4095).orElseThrow();
            } finally {
                Thread.interrupted();
            }

            assertThat(mapping.start()).isEqualTo(address);
            assertThat(mapping.name()).isEqualTo(file.toString());
            assertThat(mapping.executable()).isFalse();
            assertThat(mapping.contains(mapping.end())).isFalse();
            assertThat(MemoryMap.all()).contains(mapping).anyMatch(MemoryMap.Mapping::executable);
            assertThat(MemoryMap.at(0)).isEmpty();
        }
    }

    @Test
    void findsEachOfManyMappingsAndMakesNoGarbageOfTheOthers(@TempDir Path folder) throws IOException {
        assumeTrue(Platform.current().isPresent());
        Path file = Files.write(folder.resolve("a-long-name ".repeat(20)), new byte[1])
                .toRealPath();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file)) {
            TreeSet<Long> addresses = new TreeSet<>();
            for (int i = 0; i < 500; i++) {
                addresses.add(
                        channel.map(FileChannel.MapMode.READ_ONLY, 0, 1, arena).address());
            }
            for (long address : addresses) {
                assertThat(MemoryMap.at(address).orElseThrow())
                        .extracting(MemoryMap.Mapping::start, MemoryMap.Mapping::name)
                        .containsExactly(address, file.toString());
            }

            long before = threads.getCurrentThreadAllocatedBytes();
            MemoryMap.at(addresses.last());
            long garbage = threads.getCurrentThreadAllocatedBytes() - before;

            assertThat(garbage).isLessThan(addresses.size() * file.toString().length());
        }
    }

    @Test
    void readsAddressesWithTheTopBitSet() {
        MemoryMap.Mapping mapping =
                MemoryMap.parse("ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0           [vsyscall]");

        assertThat(mapping).isEqualTo(new MemoryMap.Mapping(-0xa00000, -0x9ff000, true, "00:00", 0, "[vsyscall]"));
        assertThat(mapping.contains(-0xa00000)).isTrue();
        assertThat(mapping.contains(1)).isFalse();
    }
}
