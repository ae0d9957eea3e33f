package org.backplane.module.tvmffi.library;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.runtime.LibraryCopy;
import org.backplane.spi.NativeLibrary;

/**
 * The libraries that have registered global functions or types. A second registration of a name aborts the process, so
 * the same contents are never loaded twice, and other contents are probed on top of all these.
 *
 * <p>They are listed in system properties, since they outlast this bundle and even the framework.
 */
final class ResidentLibraries {
    private static final String PROPERTY = "org.backplane.module.resident.1";
    private static final String CLASSES = "org.backplane.module.classes.1:";
    private static final String SEPARATOR = "\n";

    private ResidentLibraries() {}

    /** Returns their files in the order of loading, with TVM's runtime, which its own backend loads. */
    static List<Path> all(ModuleEnvironment environment) {
        Stream<Path> listed =
                lines(PROPERTY).filter(path -> new File(path).isFile()).map(Path::of);
        return Stream.concat(environment.loaded(TvmProvider.LIBRARY).stream(), listed)
                .distinct()
                .toList();
    }

    /** Returns the names of the classes that one of them has registered. */
    static List<String> classesOf(NativeLibrary resident) {
        return lines(CLASSES + resident.path()).toList();
    }

    private static Stream<String> lines(String property) {
        return Stream.of(System.getProperty(property, "").split(SEPARATOR)).filter(line -> !line.isEmpty());
    }

    /**
     * Returns a reference of the caller's own, to a library that stays mapped.
     *
     * @param needed loaded libraries that it needs beyond the runtimes, and that its probe could not find
     */
    static synchronized NativeLibrary open(
            ModuleEnvironment environment, FfiRuntime runtime, LibraryCopy copy, String source, List<Path> needed) {
        List<Path> residents = all(environment);
        Path file = residents.stream()
                .filter(other -> isSame(other, copy.path()))
                .findFirst()
                .orElse(null);
        if (file == null) {
            probe(copy, source, preloaded(runtime, needed), residents);
            List<String> before = runtime.types().names();
            NativeLibrary opened = runtime.globals().whileRegistering(copy::open);
            opened.keepMapped();
            file = opened.path();
            System.setProperty(PROPERTY, System.getProperty(PROPERTY, "") + file + SEPARATOR);
            List<String> classes = new ArrayList<>(runtime.types().names());
            classes.removeAll(before);
            System.setProperty(CLASSES + file, String.join(SEPARATOR, classes));
        }
        return environment.loader().open(file);
    }

    /** Returns what a probe loads first, with global symbols. */
    static List<Path> preloaded(FfiRuntime runtime, List<Path> needed) {
        return Stream.concat(Stream.of(runtime.library().path()), needed.stream())
                .toList();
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
