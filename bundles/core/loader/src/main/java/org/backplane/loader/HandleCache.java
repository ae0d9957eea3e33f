package org.backplane.loader;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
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
 * <p>The key is the dynamic linker's handle, which stands for one file. Each entry holds one of the
 * linker's own references. No lock is held while a library's constructors or destructors run.
 */
@Component(service = HandleCache.class)
public final class HandleCache {
    private final Map<Long, Entry> entries = new HashMap<>();
    private volatile @Nullable DynamicLinker linker;

    /** One loaded file. */
    final class Entry {
        private final long handle;
        private final DynamicLinker.LoadedImage file;
        private int references;

        private Entry(long handle) {
            this.handle = handle;
            this.file = linker().imageOf(handle);
        }

        Path path() {
            return file.path();
        }

        boolean isAt(Path path) {
            return file.isAt(path);
        }

        boolean isMapped() {
            return isHeld() || file.isMapped();
        }

        /** Whether this entry or a later one has the file open, which spares a status query the memory map. */
        private boolean isHeld() {
            synchronized (entries) {
                Entry holder = entries.get(handle);
                return holder != null && holder.file.equals(file);
            }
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
        for (Iterator<String> names = linker().spellingsOf(real).iterator(); names.hasNext(); ) {
            Entry entry = open(names.next());
            if (entry.isAt(real)) {
                return entry;
            }
            entry.release();
        }
        throw new BackendUnavailableException(
                Finding.Code.NEEDS_RESTART,
                "earlier files of the path " + real + " are still loaded, and hide the one that is there now",
                "put the new file in another folder, or restart the JVM");
    }

    Entry open(String name) {
        return adopt(linker().open(name));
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
            try {
                // It has no state, so a race only makes two.
                made = Platform.require().isLinux() ? new GlibcLinker() : new WindowsLinker();
            } catch (IllegalCallerException e) {
                throw LoadFailures.nativeAccessDenied(e);
            }
            linker = made;
        }
        return made;
    }
}
