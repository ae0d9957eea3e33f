package org.backplane.engine.load;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.settings.Settings;
import org.backplane.runtime.LibraryCopy;
import org.backplane.runtime.Log;
import org.backplane.runtime.Platform;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;

/** Makes private copies for backends, and removes every private copy once nothing of it is mapped. */
public final class PrivateCopies {
    private final OperatingSystem system;
    private final NativeLoader loader;
    private final CacheFolder cache;
    private final LibraryValidator validator;
    private final Set<CacheFolder.Scratch> retired = new HashSet<>();

    PrivateCopies(OperatingSystem system, NativeLoader loader, CacheFolder cache, LibraryValidator validator) {
        this.system = system;
        this.loader = loader;
        this.cache = cache;
        this.validator = validator;
    }

    /** Returns those of a worker, which are inspected and not probed. */
    public static PrivateCopies unprobed(OperatingSystem system, NativeLoader loader, Settings settings) {
        CacheFolder cache = new CacheFolder(settings, system);
        return new PrivateCopies(
                system, loader, cache, new LibraryValidator(system, loader, Optional.empty(), cache, settings));
    }

    public LibraryCopy of(Path file) {
        return inspect(PrivateCopy.of(file.toAbsolutePath(), cache, system));
    }

    public LibraryCopy of(BackendBundle bundle, String fileName) {
        if (!bundle.libraries().containsKey(fileName)) {
            String entry = Platform.require().bundleFolder() + fileName;
            throw new BackendUnavailableException(
                    Finding.Code.NOT_FOUND,
                    "the bundle " + bundle.name() + " has no " + entry,
                    "build the library for this platform, and add it to the bundle as " + entry);
        }
        return inspect(PrivateCopy.of(bundle, fileName, cache));
    }

    private LibraryCopy inspect(PrivateCopy copy) {
        try {
            return new CopiedLibrary(copy, system, validator, loader, closed -> retire(copy, closed));
        } catch (IOException e) {
            copy.close();
            throw CacheFolder.unusable(copy.scratch().folder(), e);
        } catch (RuntimeException e) {
            copy.close();
            throw e;
        }
    }

    /** Spares the usual case a reading of the memory map, which grows with each module. */
    private synchronized void retire(PrivateCopy copy, Optional<NativeLibrary> closed) {
        if (retired.isEmpty() && closed.filter(library -> !library.isMapped()).isPresent() && copy.isOneFile()) {
            copy.close();
        } else {
            retire(copy.scratch());
        }
    }

    /** A copy stays while a file of it is mapped: a later generation may be bound to that, or open its siblings. */
    synchronized void retire(CacheFolder.Scratch copy) {
        retired.add(copy);
        Set<Path> mapped;
        try {
            mapped = system.mappedFiles();
        } catch (BackendUnavailableException e) {
            Log.get().log(System.Logger.Level.DEBUG, "a later sweep must remove " + copy.folder(), e);
            return;
        }
        for (Iterator<CacheFolder.Scratch> each = retired.iterator(); each.hasNext(); ) {
            CacheFolder.Scratch scratch = each.next();
            if (mapped.stream().noneMatch(file -> file.startsWith(scratch.folder()))) {
                scratch.close();
                each.remove();
            }
        }
    }
}
