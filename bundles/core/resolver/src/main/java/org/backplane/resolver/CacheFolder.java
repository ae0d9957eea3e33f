package org.backplane.resolver;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;

/**
 * The folder for private copies, probes and verdicts. What is in it gets run, so only the user may be able to write it.
 *
 * <p>Processes share it with no lock: a scratch folder has its owner's process id in its name, and a file appears by an
 * atomic rename.
 */
final class CacheFolder {
    private static final Pattern SCRATCH_NAME = Pattern.compile("(\\d{1,10})-\\d+");
    /** A process in another PID namespace looks dead, so it gets this long to use what it has made. */
    private static final Duration YOUNG = Duration.ofHours(1);

    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    // sys/stat.h
    private static final int OTHERS_WRITE = 1 << 1;
    private static final int GROUP_WRITE = 1 << 4;
    private static final int STICKY = 1 << 9;

    private final Settings settings;

    /** A folder of this process alone. Deleting it is safe while a file in it is mapped. */
    record Scratch(Path folder) implements AutoCloseable {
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

    CacheFolder(Settings settings) {
        this.settings = settings;
    }

    /**
     * Returns a folder in the cache, made if need be. With no setting and no usable home, the cache is a temporary one.
     *
     * @throws BackendUnavailableException if it cannot be written, or others could write it
     */
    Path folder(String name) {
        Path wanted = settings.cache().orElseGet(settings::defaultCache);
        try {
            return secured(wanted, name);
        } catch (IOException e) {
            try {
                if (settings.cache().isEmpty()) {
                    return secured(Path.of(System.getProperty("java.io.tmpdir"), "backplane-cache-" + user()), name);
                }
            } catch (IOException second) {
                e.addSuppressed(second);
            }
            throw unusable(wanted, e);
        }
    }

    static BackendUnavailableException unusable(Path folder, IOException cause) {
        return new BackendUnavailableException(
                Finding.Code.NOT_PERMITTED,
                "cannot use the cache folder " + folder + ": " + cause,
                "set backplane.cache to a folder with free space that only this user can write");
    }

    /**
     * In a root that others can write, such as a Kubernetes volume, the cache is a folder of this user's own inside it. A
     * sticky root like {@code /tmp} needs none as long as nobody else has taken the name, since they cannot rename ours.
     */
    private static Path secured(Path root, String name) throws IOException {
        if (!Files.isDirectory(root)) {
            Files.createDirectories(root, PRIVATE);
        }
        int mode = attribute(root, "unix:mode");
        int owner = attribute(root, "unix:uid");
        boolean trustedOwner = owner == user() || owner == 0;
        try {
            if (trustedOwner && ((mode & OTHERS_WRITE) == 0 || (mode & STICKY) != 0)) {
                return own(root.resolve(name));
            }
        } catch (IOException e) {
            if ((mode & (GROUP_WRITE | OTHERS_WRITE)) == 0) {
                throw e;
            }
        }
        return own(ownInside(root).resolve(name));
    }

    /** Kubernetes opens all of a volume to its group at each mount. What others could write is not used again. */
    private static synchronized Path ownInside(Path root) throws IOException {
        Path inside = root.resolve("user-" + user());
        if (Files.isSymbolicLink(inside)) {
            throw new IOException(inside + " is a link, which another user may have made");
        }
        if (Files.exists(inside) && attribute(inside, "unix:uid") == user() && isOpenToOthers(inside)) {
            new Scratch(inside).close();
        }
        return own(inside);
    }

    private static Path own(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder, PRIVATE);
        }
        if (attribute(folder, "unix:uid") != user() || isOpenToOthers(folder)) {
            throw new IOException("another user owns or can write " + folder + "; chmod go-w may help");
        }
        if (!Files.isWritable(folder)) {
            throw new IOException(folder + " is read-only");
        }
        return folder.toRealPath();
    }

    private static boolean isOpenToOthers(Path folder) throws IOException {
        return (attribute(folder, "unix:mode") & (GROUP_WRITE | OTHERS_WRITE)) != 0;
    }

    private static int user() throws IOException {
        return attribute(Path.of("/proc/self"), "unix:uid");
    }

    private static int attribute(Path file, String name) throws IOException {
        return (Integer) Files.getAttribute(file, name);
    }

    /** Makes a scratch folder, and removes those that killed processes have left. */
    Scratch scratch(String kind) {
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

    static boolean isOlderThan(Path file, Duration age) {
        return file.toFile().lastModified() < System.currentTimeMillis() - age.toMillis();
    }
}
