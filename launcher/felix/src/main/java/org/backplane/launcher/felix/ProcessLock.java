package org.backplane.launcher.felix;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * An exclusive lock on a file, which the operating system releases however the process ends.
 *
 * <p>Closing any descriptor of a file drops the whole process's lock on it. So this JVM never opens a file that it has
 * locked, and nothing else may be kept in one.
 */
final class ProcessLock implements Closeable {
    private static final Map<Path, FileChannel> OPEN = new HashMap<>();

    private final Path file;
    private final FileChannel channel;

    private ProcessLock(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    /** Makes the file if need be, and returns nothing if this or another process has locked it. */
    static Optional<ProcessLock> tryAcquire(Path folder, String name) throws IOException {
        Path file = folder.toRealPath().resolve(name);
        synchronized (OPEN) {
            FileChannel channel = OPEN.get(file);
            if (channel == null) {
                channel = FileChannel.open(file, CREATE, WRITE, NOFOLLOW_LINKS);
                OPEN.put(file, channel);
            }
            ProcessLock lock = new ProcessLock(file, channel);
            try {
                if (channel.tryLock() != null) {
                    return Optional.of(lock);
                }
            } catch (OverlappingFileLockException heldInThisJvm) {
                return Optional.empty();
            } catch (IOException e) {
                lock.close();
                throw e;
            }
            lock.close();
            return Optional.empty();
        }
    }

    @Override
    public void close() throws IOException {
        synchronized (OPEN) {
            OPEN.remove(file, channel);
            channel.close();
        }
    }
}
