package org.backplane.engine.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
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
import org.backplane.runtime.CacheEntry;
import org.backplane.runtime.Log;

/**
 * Probe verdicts on disk. Each is a {@link CacheEntry} with the verdict and the identity of each file that the probe opened.
 * Any other content counts as no entry.
 */
public final class VerdictCache {
    static final String FORMAT = "backplane-verdict 1";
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
            DataInputStream in = CacheEntry.decode(FORMAT, key, file.readNBytes(LARGEST));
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
        return CacheEntry.encode(FORMAT, key, out -> {
            verdict.write(out);
            for (Path opened : verdict.files()) {
                out.writeUTF(identity(opened));
            }
        });
    }

    private Path fileFor(String key) {
        CRC32 name = new CRC32();
        name.update(key.getBytes(UTF_8));
        return cache.folder(FOLDER).resolve(Long.toHexString(name.getValue()) + ".verdict");
    }
}
