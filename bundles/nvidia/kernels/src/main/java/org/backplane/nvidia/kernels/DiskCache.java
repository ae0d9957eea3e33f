package org.backplane.nvidia.kernels;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.LibraryVersion;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.runtime.CacheEntry;
import org.backplane.runtime.Log;

/**
 * Compiled programs on disk, one file each, which processes share with no lock. When they outgrow the limit, those that
 * were used longest ago go.
 *
 * <p>Each is a {@link CacheEntry}. Any other content counts as no entry, and is replaced by the next compile.
 */
final class DiskCache {
    private static final String FORMAT = "backplane-kernel 1";

    private record Stored(File file, long bytes, long used) {}

    private final Path folder;
    private final long limit;

    DiskCache(Path folder, long limit) {
        this.folder = folder;
        this.limit = limit;
    }

    private Path fileFor(String key) {
        return folder.resolve(key + ".kernel");
    }

    Optional<CompiledProgram> find(String key) {
        File file = fileFor(key).toFile();
        if (!file.isFile() || file.length() > Math.min(limit, Integer.MAX_VALUE / 2)) {
            return Optional.empty();
        }
        try (InputStream in = new FileInputStream(file)) {
            CompiledProgram program = read(CacheEntry.decode(FORMAT, key, in.readAllBytes()));
            file.setLastModified(System.currentTimeMillis());
            return Optional.of(program);
        } catch (IOException | IllegalArgumentException goneOrDamaged) {
            return Optional.empty();
        }
    }

    /** A failure here, such as a full disk, costs only a later compile. */
    void store(String key, CompiledProgram program) {
        try {
            byte[] entry = CacheEntry.encode(FORMAT, key, out -> write(out, program));
            if (entry.length > limit) {
                return;
            }
            CacheEntry.restoreFolder(folder);
            shrinkTo(limit - entry.length);
            Path next = Files.createTempFile(folder, key, ".next");
            try {
                // Windows renames no file that is open.
                try (OutputStream out = new FileOutputStream(next.toFile())) {
                    out.write(entry);
                }
                Files.move(next, fileFor(key), StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(next);
            }
        } catch (IOException e) {
            Log.get().log(System.Logger.Level.WARNING, "cannot keep a compiled kernel in " + folder + ": " + e);
        }
    }

    /** What a killed process has left half written counts too, and goes in its turn. */
    private void shrinkTo(long bytes) {
        List<Stored> newestFirst = Arrays.stream(
                        requireNonNullElse(folder.toFile().listFiles(), new File[0]))
                .map(file -> new Stored(file, file.length(), file.lastModified()))
                .sorted(Comparator.comparingLong(Stored::used).reversed())
                .toList();
        long total = 0;
        for (Stored each : newestFirst) {
            total += each.bytes();
            if (total > bytes) {
                each.file().delete();
            }
        }
    }

    private static void write(DataOutputStream out, CompiledProgram program) throws IOException {
        for (String text :
                List.of(program.format().name(), program.compilerVersion().text(), program.log())) {
            write(out, text.getBytes(UTF_8));
        }
        write(out, program.code());
        out.writeInt(program.loweredNames().size());
        for (Map.Entry<String, String> name : program.loweredNames().entrySet()) {
            write(out, name.getKey().getBytes(UTF_8));
            write(out, name.getValue().getBytes(UTF_8));
        }
    }

    private static CompiledProgram read(DataInputStream in) throws IOException {
        CompiledProgram.Format format = CompiledProgram.Format.valueOf(text(in));
        LibraryVersion version = new LibraryVersion(text(in));
        String log = text(in);
        byte[] code = in.readNBytes(in.readInt());
        Map<String, String> names = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            names.put(text(in), text(in));
        }
        return new CompiledProgram(format, code, names, log, version);
    }

    private static void write(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static String text(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.readInt()), UTF_8);
    }
}
