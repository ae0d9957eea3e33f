package org.backplane.engine.cache;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.Log;

/**
 * The folder for private copies, probes and verdicts. What is in it gets run, so only the user may be able to write it.
 *
 * <p>Processes share it with no lock: a scratch folder has its owner's process id in its name, and a file appears by an
 * atomic rename.
 */
public final class CacheFolder {
    /** The folder for private copies of libraries. */
    public static final String COPIES = "copies";

    private static final Pattern SCRATCH_NAME = Pattern.compile("(\\d{1,10})-\\d+");
    /** A process in another PID namespace looks dead, so it gets this long to use what it has made. */
    private static final Duration YOUNG = Duration.ofHours(1);

    private final Settings settings;
    private final PrivateFolders folders;

    /** A folder of this process alone. Deleting it is safe while a file in it is mapped. */
    public record Scratch(Path folder) implements AutoCloseable {
        @Override
        public void close() {
            try (Stream<Path> files = Files.walk(folder)) {
                for (Path file : files.toList().reversed()) {
                    Files.deleteIfExists(file);
                }
            } catch (IOException | UncheckedIOException e) {
                Log.get().log(System.Logger.Level.DEBUG, "a later sweep must remove " + folder, e);
            }
        }
    }

    public CacheFolder(Settings settings, PrivateFolders folders) {
        this.folders = folders;
        this.settings = settings;
    }

    /**
     * Returns a folder in the cache, made if need be. With no setting and no usable home, the cache is a temporary one.
     *
     * @throws BackendUnavailableException if it cannot be written, or others could write it
     */
    public Path folder(String name) {
        Path wanted = settings.cache().orElseGet(settings::defaultCache);
        try {
            return folders.privateFolder(wanted, name);
        } catch (IOException e) {
            try {
                if (settings.cache().isEmpty()) {
                    return folders.privateFolder(
                            Path.of(System.getProperty("java.io.tmpdir"), "backplane-cache-" + folders.userId()), name);
                }
            } catch (IOException second) {
                e.addSuppressed(second);
            }
            throw unusable(wanted, e);
        }
    }

    public static BackendUnavailableException unusable(Path folder, IOException cause) {
        return new BackendUnavailableException(
                Finding.Code.NOT_PERMITTED,
                "cannot use the cache folder " + folder + ": " + cause,
                "set backplane.cache to a folder with free space that only this user can write");
    }

    /** Makes a scratch folder, and removes those that killed processes have left. */
    public Scratch scratch(String kind) {
        Path parent = folder(kind);
        String own = ProcessHandle.current().pid() + "-";
        // Each loaded module has a folder here, so this process's own are passed over without a look.
        String[] others = parent.toFile().list((_, name) -> !name.startsWith(own));
        for (String other : requireNonNullElse(others, new String[0])) {
            Matcher name = SCRATCH_NAME.matcher(other);
            if (name.matches()
                    && isOlderThan(parent.resolve(other), YOUNG)
                    && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()) {
                new Scratch(parent.resolve(other)).close();
            }
        }
        try {
            return new Scratch(Files.createTempDirectory(parent, own));
        } catch (IOException e) {
            throw unusable(parent, e);
        }
    }

    public static boolean isOlderThan(Path file, Duration age) {
        return file.toFile().lastModified() < System.currentTimeMillis() - age.toMillis();
    }

    /** Returns a {@link #folder} by a name that a native library can open too. */
    public Path folderForLibraries(String name) {
        return Path.of(folders.asArgument(folder(name).toString()));
    }
}
