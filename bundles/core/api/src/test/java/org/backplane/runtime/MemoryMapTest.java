package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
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
    void readsAddressesWithTheTopBitSet() {
        MemoryMap.Mapping mapping =
                MemoryMap.parse("ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0           [vsyscall]");

        assertThat(mapping).isEqualTo(new MemoryMap.Mapping(-0xa00000, -0x9ff000, true, "00:00", 0, "[vsyscall]"));
        assertThat(mapping.contains(-0xa00000)).isTrue();
        assertThat(mapping.contains(1)).isFalse();
    }
}
