package org.backplane.loader;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Platform;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;

/**
 * The loaded libraries, one entry for each file, with a count of references.
 *
 * <p>The key is the dynamic linker's handle, which stands for a file's device and inode. Each entry holds one of the
 * linker's own references. No lock is held while a library's constructors or destructors run.
 */
@Component(service = HandleCache.class)
public final class HandleCache {
    /** How many earlier files of one path may be loaded at once. */
    private static final int MOST_SPELLINGS = 1000;

    private final Map<Long, Entry> entries = new HashMap<>();
    private volatile @Nullable DynamicLinker linker;

    /** One loaded file. */
    final class Entry {
        private final long handle;
        private final long inside;
        private final MappedFile file;
        private int references;

        private Entry(long handle) {
            this.handle = handle;
            this.inside = linker().addressInside(handle);
            this.file = MappedFile.at(inside);
        }

        MappedFile file() {
            return file;
        }

        boolean isAt(Path path) {
            return file.isAt(path);
        }

        boolean isMapped() {
            return !linker().isVacant(file.page()) && file.isStillMapped();
        }

        long symbol(String name) {
            return linker().symbol(handle, name);
        }

        void makeGlobal() {
            linker().makeGlobal(handle, file.path());
        }

        void retain() {
            synchronized (entries) {
                references++;
            }
        }

        void release() {
            synchronized (entries) {
                if (--references > 0) {
                    return;
                }
                entries.remove(handle);
            }
            linker().close(handle, file.path());
        }
    }

    /** For Declarative Services. */
    public HandleCache() {}

    Entry open(Path path) {
        Platform.require();
        Path real;
        try {
            real = path.toRealPath();
        } catch (IOException e) {
            throw LoadFailures.ofFile(path, e);
        }
        if (!Files.isRegularFile(real)) {
            throw LoadFailures.notRegular(path);
        }
        // The linker compares names before it looks at the disk, so a path that is loaded gives the old code even when
        // a new file has taken its place. Another spelling of the path makes it look, and leaves $ORIGIN as it was.
        for (int dots = 0; dots < MOST_SPELLINGS; dots++) {
            Entry entry = open(real.getParent() + "/" + "./".repeat(dots) + real.getFileName());
            if (entry.isAt(real)) {
                return entry;
            }
            entry.release();
        }
        throw new BackendUnavailableException(
                Finding.Code.NEEDS_RESTART,
                MOST_SPELLINGS + " earlier files of the path " + real + " are still loaded",
                "give the new file another name, or restart the JVM");
    }

    Entry open(String name) {
        try {
            return adopt(linker().open(name));
        } catch (DynamicLinker.Failure e) {
            throw LoadFailures.ofLinker(name, requireNonNull(e.getMessage()));
        }
    }

    Optional<Entry> attach(String name) {
        long handle = linker().attach(name);
        return handle == 0 ? Optional.empty() : Optional.of(adopt(handle));
    }

    /** Turns a reference of the linker into one of an entry. */
    private Entry adopt(long handle) {
        // A new entry reads the memory map, which is long when many libraries are loaded.
        Entry known = retainIfKnown(handle);
        if (known == null) {
            Entry fresh = new Entry(handle);
            synchronized (entries) {
                known = retainIfKnown(handle);
                if (known == null) {
                    entries.put(handle, fresh);
                    fresh.retain();
                    return fresh;
                }
            }
        }
        linker().close(handle, known.file.path());
        return known;
    }

    private @Nullable Entry retainIfKnown(long handle) {
        synchronized (entries) {
            Entry known = entries.get(handle);
            if (known != null) {
                known.retain();
            }
            return known;
        }
    }

    private DynamicLinker linker() {
        DynamicLinker made = linker;
        if (made == null) {
            Platform.require();
            try {
                made = new DynamicLinker(); // It has no state, so a race only makes two.
            } catch (IllegalCallerException e) {
                throw LoadFailures.nativeAccessDenied(e);
            }
            linker = made;
        }
        return made;
    }
}
