package org.backplane.nvidia.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.CompiledProgram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskCacheTest {
    private static final CompiledProgram PROGRAM = new CompiledProgram(
            CompiledProgram.Format.CUBIN,
            new byte[] {1, 0, 2},
            Map.of("größe<1>", "_Z1g"),
            "a warning",
            LibraryVersion.of(13, 0));

    @TempDir
    Path folder;

    @Test
    void everyCutAndEveryFlippedBitIsAMiss() throws IOException {
        DiskCache cache = new DiskCache(folder, 1 << 20);
        cache.store("key", PROGRAM);
        Path file = folder.resolve("key.kernel");
        byte[] whole = Files.readAllBytes(file);
        assertThat(cache.find("key").orElseThrow()).usingRecursiveComparison().isEqualTo(PROGRAM);

        for (int bit = 0; bit < whole.length * 8; bit++) {
            byte[] flipped = whole.clone();
            flipped[bit / 8] ^= (byte) (1 << bit % 8);
            Files.write(file, flipped);
            assertThat(cache.find("key")).isEmpty();
        }
        for (int length = 0; length < whole.length; length++) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThat(cache.find("key")).isEmpty();
        }
        Files.write(folder.resolve("other.kernel"), whole);
        assertThat(cache.find("other")).isEmpty();
    }

    @Test
    void opensAnEntryAsTheFirstReleaseWroteIt() throws IOException {
        Files.write(
                folder.resolve("key.kernel"),
                HexFormat.of()
                        .parseHex("000000126261636b706c616e652d6b65726e656c2031000000036b657900000005435542494e0000"
                                + "000431332e300000000961207761726e696e6700000003010002000000010000000a6772c3b6c39f"
                                + "653c313e000000045f5a316700000000d0d2df40"));

        assertThat(new DiskCache(folder, 1 << 20).find("key").orElseThrow())
                .usingRecursiveComparison()
                .isEqualTo(PROGRAM);
    }

    @Test
    void staysUnderItsLimitAndKeepsWhatIsUsed() throws IOException {
        new DiskCache(folder, 1 << 20).store("a", PROGRAM);
        DiskCache cache = new DiskCache(folder, 2 * Files.size(folder.resolve("a.kernel")));
        cache.store("b", PROGRAM);
        Files.writeString(folder.resolve("left by a killed process.next"), "half");
        for (File file : folder.toFile().listFiles()) {
            file.setLastModified(1000);
        }

        assertThat(cache.find("a")).isPresent();
        cache.store("c", PROGRAM);

        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("a.kernel", "c.kernel");
    }

    @Test
    void comesBackAfterItsFolderIsDeleted() {
        DiskCache cache = new DiskCache(folder.resolve("deleted"), 1 << 20);
        assertThat(cache.find("key")).isEmpty();
        cache.store("key", PROGRAM);

        assertThat(cache.find("key")).isPresent();
    }
}
