package org.backplane.module.tvmffi;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.LibraryCopy;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/**
 * The libraries that have registered global functions or types. A second registration of a name aborts the process, so
 * the same contents are never loaded twice, and other contents are probed on top of all these.
 *
 * <p>They are listed in a system property, since they outlast this bundle and even the framework.
 */
final class Residents {
    private static final String PROPERTY = "org.backplane.module.resident.1";
    private static final String SEPARATOR = "\n";

    private Residents() {}

    static List<Path> all() {
        return Stream.of(System.getProperty(PROPERTY, "").split(SEPARATOR))
                .filter(path -> new File(path).isFile())
                .map(Path::of)
                .toList();
    }

    /** Returns a reference of the caller's own, to a library that stays mapped. */
    static synchronized NativeLibrary open(NativeLoader loader, FfiRuntime runtime, LibraryCopy copy, String source) {
        List<Path> residents = all();
        Path file = residents.stream()
                .filter(other -> isSame(other, copy.path()))
                .findFirst()
                .orElse(null);
        if (file == null) {
            probe(copy, source, List.of(runtime.library().path()), residents);
            NativeLibrary opened = runtime.globals().whileRegistering(copy::open);
            opened.keepMapped();
            file = opened.path();
            System.setProperty(PROPERTY, System.getProperty(PROPERTY, "") + file + SEPARATOR);
        }
        return loader.open(file);
    }

    private static void probe(LibraryCopy copy, String source, List<Path> runtime, List<Path> residents) {
        try {
            copy.probe(runtime, residents);
        } catch (BackendUnavailableException e) {
            Finding first = e.findings().getFirst();
            if (residents.isEmpty() || first.code() != Finding.Code.CRASHES) {
                throw e;
            }
            copy.probe(runtime, List.of()); // Throws if it is the file's own fault.
            throw new BackendUnavailableException(
                    Finding.Code.NEEDS_RESTART,
                    source + " registers what a library that stays loaded has registered: " + first.message(),
                    "restart the JVM with the new library, or export its functions instead of registering them");
        }
    }

    private static boolean isSame(Path first, Path second) {
        try {
            return Files.mismatch(first, second) < 0;
        } catch (IOException gone) {
            return false;
        }
    }
}
