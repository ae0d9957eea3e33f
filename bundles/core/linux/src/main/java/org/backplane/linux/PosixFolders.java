package org.backplane.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import org.backplane.engine.cache.CacheFolder;

/** Makes folders that only this user can write, by their owner and mode. */
final class PosixFolders {
    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    // sys/stat.h
    private static final int OTHERS_WRITE = 1 << 1;
    private static final int GROUP_WRITE = 1 << 4;
    private static final int STICKY = 1 << 9;

    private PosixFolders() {}

    /**
     * In a root that others can write, such as a Kubernetes volume, the cache is a folder of this user's own inside it. A
     * sticky root like {@code /tmp} needs none as long as nobody else has taken the name, since they cannot rename ours.
     */
    static Path privateFolder(Path root, String name) throws IOException {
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
            new CacheFolder.Scratch(inside).close();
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

    static int user() throws IOException {
        return attribute(Path.of("/proc/self"), "unix:uid");
    }

    private static int attribute(Path file, String name) throws IOException {
        return (Integer) Files.getAttribute(file, name);
    }
}
