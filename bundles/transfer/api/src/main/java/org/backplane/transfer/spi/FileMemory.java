package org.backplane.transfer.spi;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.backplane.api.BackplaneException;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.TransferException;

/** The start of a file. Only threads that are never interrupted use it, since an interrupt would close its channel. */
final class FileMemory extends Memory {
    /** A byte buffer cannot be much larger. */
    private static final long MOST_AT_ONCE = 1 << 30;

    private final Path file;
    private final FileChannel channel;

    private FileMemory(Path file, long bytes, FileChannel channel) {
        super(MemoryKind.FILE, 0, bytes);
        this.file = file;
        this.channel = channel;
    }

    static FileMemory open(String region, Path file, long bytes) {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new TransferException(region, file + " is not a regular file: name one", null);
        }
        try {
            return new FileMemory(
                    file,
                    bytes,
                    FileChannel.open(
                            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE));
        } catch (IOException e) {
            String cause = e instanceof NoSuchFileException ? "its folder does not exist" : e.toString();
            throw new TransferException(
                    region, "cannot open " + file + ", as " + cause + ": name a file that you can write", e);
        }
    }

    @Override
    void read(long offset, MemorySegment to) {
        try {
            for (long done = 0; done < to.byteSize(); ) {
                int count = channel.read(rest(to, done), offset + done);
                if (count < 0) {
                    throw new BackplaneException("%s has %d bytes, and the range ends at %d: write it before reading"
                            .formatted(file, channel.size(), offset + to.byteSize()));
                }
                done += count;
            }
        } catch (IOException e) {
            throw failure("read", e);
        }
    }

    @Override
    void write(long offset, MemorySegment from) {
        try {
            for (long done = 0; done < from.byteSize(); ) {
                done += channel.write(rest(from, done), offset + done);
            }
        } catch (IOException e) {
            throw failure("write", e);
        }
    }

    /** Waits until the storage has what was written. */
    void force() {
        try {
            channel.force(false);
        } catch (IOException e) {
            throw failure("write", e);
        }
    }

    @Override
    void release() {
        try {
            channel.close();
        } catch (IOException e) {
            throw failure("close", e);
        }
    }

    private static ByteBuffer rest(MemorySegment segment, long from) {
        return segment.asSlice(from, Math.min(segment.byteSize() - from, MOST_AT_ONCE))
                .asByteBuffer();
    }

    private BackplaneException failure(String verb, IOException e) {
        return new BackplaneException("cannot " + verb + " " + file + ": " + e.getMessage(), e);
    }
}
