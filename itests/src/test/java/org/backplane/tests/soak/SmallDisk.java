package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The cache's disk: a small tmpfs in a mount namespace of the run's own, where the host allows one. */
final class SmallDisk {
    private static final long BYTES = 32 << 20;

    private final Path folder;

    SmallDisk(Path folder) {
        this.folder = folder;
    }

    /** Returns the words that run a command with that disk on the folder, or none if this host refuses. */
    static List<String> mounting(Path folder) throws InterruptedException {
        String script = "mount -t tmpfs -o size=" + BYTES + ",mode=700 soak \"$0\" && exec \"$@\"";
        List<String> words = List.of("unshare", "--map-root-user", "--mount", "sh", "-c", script, folder.toString());
        List<String> trial = new ArrayList<>(words);
        trial.add("true");
        try {
            Process process = new ProcessBuilder(trial)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            return process.waitFor() == 0 ? words : List.of();
        } catch (IOException notInstalled) {
            return List.of();
        }
    }

    /** Only that disk is ever filled, and never one of the host's. */
    boolean isMounted() {
        return folder.toFile().getTotalSpace() == BYTES;
    }

    /** Takes all the free space but for this much, until the result is closed. */
    Closeable fill(int bytesLeft) throws IOException {
        assertThat(isMounted()).isTrue();
        Path file = folder.resolve("ballast");
        try (RandomAccessFile ballast = new RandomAccessFile(file.toFile(), "rw")) {
            byte[] block = new byte[64 << 10];
            try {
                while (true) {
                    ballast.write(block);
                }
            } catch (IOException full) {
                ballast.setLength(Math.max(0, ballast.length() - bytesLeft));
            }
        }
        return () -> Files.delete(file);
    }
}
