package org.backplane.loader;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import org.backplane.spi.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** One holder's reference to an entry of the cache. */
final class LibraryReference implements NativeLibrary {
    private final HandleCache.Entry entry;
    private final Consumer<LibraryReference> onClose;
    /** The scope of the symbols that were handed out. It is made on demand, as closing one stops every thread briefly. */
    private @Nullable Arena symbols;

    private boolean outlivesLoader;
    private boolean kept;
    private boolean closed;

    LibraryReference(HandleCache.Entry entry, Consumer<LibraryReference> onClose) {
        this.entry = entry;
        this.onClose = onClose;
    }

    @Override
    public Path path() {
        return entry.path();
    }

    @Override
    public synchronized boolean isFile(Path file) {
        requireOpen();
        return entry.isAt(file);
    }

    @Override
    public boolean isMapped() {
        return entry.isMapped();
    }

    @Override
    @SuppressWarnings({"restricted", "MustBeClosedChecker"})
    public synchronized Optional<MemorySegment> find(String name) {
        requireOpen();
        long address = name.indexOf('\0') < 0 ? entry.symbol(name) : 0;
        if (address == 0) {
            return Optional.empty();
        }
        if (symbols == null) {
            symbols = Arena.ofShared();
        }
        return Optional.of(MemorySegment.ofAddress(address).reinterpret(symbols, null));
    }

    @Override
    public synchronized long unsafeAddress(String name) {
        requireOpen();
        outliveLoader();
        return entry.symbol(name);
    }

    @Override
    public synchronized void outliveLoader() {
        outlivesLoader = true;
    }

    @Override
    public synchronized void makeGlobal() {
        requireOpen();
        entry.makeGlobal();
    }

    @Override
    public synchronized void keepMapped() {
        requireOpen();
        kept = true;
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        if (symbols != null) {
            try {
                symbols.close();
            } catch (IllegalStateException e) {
                throw new IllegalStateException(
                        path() + " is in use by a running call: close it after that returns", e);
            }
        }
        closed = true;
        onClose.accept(this);
        if (!kept) {
            entry.release();
        }
    }

    /** Closes this for a holder that has left, unless the holder may still be calling it. */
    synchronized void closeForHolder() {
        if (!outlivesLoader) {
            close();
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException(path() + " is closed: open it again");
        }
    }

    @Override
    public String toString() {
        return path().toString();
    }
}
