package org.backplane.engine.platform;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CopyOrigin;
import org.backplane.spi.NativeLoader;

/**
 * A library that the process has under some soname, and to which glibc binds every later need of that name.
 *
 * @param onDisk false when its path now leads to another file, or to none
 */
public record LoadedFile(Path path, boolean onDisk) {
    public static Optional<LoadedFile> under(String soname, NativeLoader loader) {
        return loader.attach(soname).map(library -> {
            try (library) {
                return new LoadedFile(library.path(), library.isFile(library.path()));
            }
        });
    }

    /** Returns the refusal of a library that brings its own copy of this one, unless the two are the same. */
    public Optional<Finding> conflictWith(Path ownCopy, Path broughtBy) {
        if (CopyOrigin.isBehind(path, ownCopy)) {
            return Optional.empty();
        }
        try {
            if (onDisk
                    && Files.isRegularFile(ownCopy)
                    && Files.size(ownCopy) == Files.size(path)
                    && Files.mismatch(ownCopy, path) < 0) {
                return Optional.empty();
            }
        } catch (IOException changedMeanwhile) {
            // Then nothing shows that they are the same.
        }
        return Optional.of(new Finding(
                Finding.Code.NEEDS_RESTART,
                broughtBy + " brings " + ownCopy + ", and would be bound to the different copy that is loaded from "
                        + CopyOrigin.pathOf(path) + (onDisk ? "" : " (since replaced)"),
                "restart the JVM with the new library, or give each copy a soname of its own"));
    }
}
