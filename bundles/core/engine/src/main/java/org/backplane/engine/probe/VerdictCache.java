package org.backplane.engine.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.zip.CRC32;
import org.backplane.api.BackendUnavailableException;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.runtime.Log;

/**
 * Probe verdicts on disk, one file each. An entry holds: the format's name and version, the whole key, the verdict, the
 * identity of each file that the probe opened, and a CRC-32 of all that. Any other content counts as no entry.
 */
public final class VerdictCache {
    private static final String FORMAT = "backplane-verdict 1";
    private static final String FOLDER = "verdicts";
    private static final Duration KEPT = Duration.ofDays(30);
    private static final int LARGEST = 4 << 20;

    private final CacheFolder cache;
    private final OperatingSystem system;

    public VerdictCache(CacheFolder cache, OperatingSystem system) {
        this.system = system;
        this.cache = cache;
    }

    /** Returns what tells a file from any other, and from itself after a change. */
    public String identity(Path file) {
        try {
            return file + " " + system.identityOf(file);
        } catch (IOException gone) {
            return file + " is missing";
        }
    }

    public Optional<Verdict> find(String key) {
        try (InputStream file = new FileInputStream(fileFor(key).toFile())) {
            byte[] bytes = file.readNBytes(LARGEST);
            int length = bytes.length - Long.BYTES;
            if (length < 0 || crc(bytes, length) != ByteBuffer.wrap(bytes).getLong(length)) {
                return Optional.empty();
            }
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 0, length));
            if (!in.readUTF().equals(FORMAT) || !new String(in.readNBytes(in.readInt()), UTF_8).equals(key)) {
                return Optional.empty();
            }
            Verdict verdict = Verdict.read(in);
            for (Path opened : verdict.files()) {
                if (!in.readUTF().equals(identity(opened))) {
                    return Optional.empty();
                }
            }
            return Optional.of(verdict);
        } catch (IOException | IllegalArgumentException missingOrDamaged) {
            return Optional.empty();
        }
    }

    /** Stores a verdict, or with none forgets the old one. A failure here costs only a later probe. */
    public void update(String key, Optional<Verdict> verdict) {
        Path file = fileFor(key);
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(cache.folder(FOLDER))) {
            for (Path entry : entries) {
                if (entry.equals(file) || CacheFolder.isOlderThan(entry, KEPT)) {
                    Files.deleteIfExists(entry);
                }
            }
            if (verdict.isPresent()) {
                try (CacheFolder.Scratch scratch = cache.scratch(FOLDER)) {
                    Path next = Files.write(scratch.folder().resolve("next"), encode(key, verdict.get()));
                    Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
                }
            }
        } catch (IOException | BackendUnavailableException e) {
            Log.get().log(System.Logger.Level.DEBUG, "cannot store " + file, e);
        }
    }

    private byte[] encode(String key, Verdict verdict) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        byte[] keyBytes = key.getBytes(UTF_8);
        out.writeUTF(FORMAT);
        out.writeInt(keyBytes.length);
        out.write(keyBytes);
        verdict.write(out);
        for (Path opened : verdict.files()) {
            out.writeUTF(identity(opened));
        }
        out.writeLong(crc(bytes.toByteArray(), bytes.size()));
        return bytes.toByteArray();
    }

    private Path fileFor(String key) {
        byte[] bytes = key.getBytes(UTF_8);
        return cache.folder(FOLDER).resolve(Long.toHexString(crc(bytes, bytes.length)) + ".verdict");
    }

    private static long crc(byte[] bytes, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, length);
        return crc.getValue();
    }
}
