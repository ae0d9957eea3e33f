package org.backplane.launcher.felix;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One framework's folder in {@code java.io.tmpdir}. Making one removes those of processes that were killed.
 *
 * <p>A lock tells whether a folder is in use. A process id would not, since containers reuse theirs.
 */
final class TemporaryStorage implements Closeable {
    private static final String PREFIX = "backplane-run-";
    private static final String LOCK = "lock";
    private static final String CONTENT = "felix";

    private final Path folder;
    private final ProcessLock lock;

    private TemporaryStorage(Path folder, ProcessLock lock) {
        this.folder = folder;
        this.lock = lock;
    }

    static TemporaryStorage create() throws IOException {
        Path folder;
        try {
            folder = Files.createTempDirectory(PREFIX).toAbsolutePath();
        } catch (IOException e) {
            throw new IOException(
                    "cannot make a folder in " + System.getProperty("java.io.tmpdir") + ": " + e
                            + "\n  fix: give the JVM -Djava.io.tmpdir=FOLDER, with one that can be written",
                    e);
        }
        // The content comes after the lock, and a sweep leaves a folder alone that has none.
        TemporaryStorage storage = new TemporaryStorage(
                folder, ProcessLock.tryAcquire(folder, LOCK).orElseThrow());
        Files.createDirectory(storage.path());
        storage.sweepSiblings();
        return storage;
    }

    Path path() {
        return folder.resolve(CONTENT);
    }

    private void sweepSiblings() {
        try (DirectoryStream<Path> siblings = Files.newDirectoryStream(folder.resolveSibling(""))) {
            for (Path sibling : siblings) {
                if (sibling.getFileName().toString().startsWith(PREFIX) && !sibling.equals(folder)) {
                    removeIfAbandoned(sibling);
                }
            }
        } catch (IOException | DirectoryIteratorException _) {
            // A folder for temporary files need not be readable.
        }
    }

    private void removeIfAbandoned(Path sibling) {
        try {
            if (Files.isDirectory(sibling, NOFOLLOW_LINKS)
                    && Files.getOwner(sibling, NOFOLLOW_LINKS).equals(Files.getOwner(folder))
                    && Files.exists(sibling.resolve(CONTENT))) {
                Optional<ProcessLock> abandoned = ProcessLock.tryAcquire(sibling, LOCK);
                if (abandoned.isPresent()) {
                    new TemporaryStorage(sibling, abandoned.get()).close();
                }
            }
        } catch (IOException _) {
            // Its owner or another sweep has just removed it. What is left waits for the next start.
        }
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            delete(path());
            Files.deleteIfExists(folder.resolve(LOCK));
        }
        delete(folder); // Windows keeps the lock's name until it is closed.
    }

    private static void delete(Path tree) throws IOException {
        if (Files.exists(tree)) {
            try (Stream<Path> files = Files.walk(tree)) {
                for (Path file : files.toList().reversed()) {
                    Files.deleteIfExists(file);
                }
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        }
    }
}
