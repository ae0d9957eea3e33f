package org.backplane.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.CRC32;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The layout of every file in the disk caches: the name and version of the content's format, the whole key, the content,
 * and a CRC-32 of all that.
 */
public final class CacheEntry {
    /** Writes the content of an entry. */
    @ConsumerType
    public interface Content {
        void writeTo(DataOutputStream out) throws IOException;
    }

    private CacheEntry() {}

    public static byte[] encode(String format, String key, Content content) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        byte[] keyBytes = key.getBytes(UTF_8);
        out.writeUTF(format);
        out.writeInt(keyBytes.length);
        out.write(keyBytes);
        content.writeTo(out);
        out.writeLong(checksum(bytes.toByteArray(), bytes.size()));
        return bytes.toByteArray();
    }

    /**
     * Returns the content of an entry.
     *
     * @throws IOException if it is damaged, or has another format or key
     */
    public static DataInputStream decode(String format, String key, byte[] entry) throws IOException {
        int length = entry.length - Long.BYTES;
        if (length < 0 || checksum(entry, length) != ByteBuffer.wrap(entry).getLong(length)) {
            throw new IOException("the cache entry is damaged");
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(entry, 0, length));
        String name = in.readUTF();
        // Release 1.0 gave the length of a kernel entry's name four bytes, of which the first two read as an empty
        // name.
        if (!(name.isEmpty() ? in.readUTF() : name).equals(format)
                || !new String(in.readNBytes(in.readInt()), UTF_8).equals(key)) {
            throw new IOException("the cache entry has another format or key");
        }
        return in;
    }

    private static long checksum(byte[] bytes, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, length);
        return crc.getValue();
    }

    /** Makes a cache's folder again if it was deleted under a running JVM. With no POSIX permissions it gets its parent's. */
    public static void restoreFolder(Path folder) throws IOException {
        if (Files.isDirectory(folder)) {
            return;
        }
        if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } else {
            Files.createDirectories(folder);
        }
    }
}
