package org.backplane.runtime;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** Host memory that a worker and its parent can both map. While nothing is isolated, it is ordinary memory. */
public final class ShareableMemory {
    private static final AtomicReference<@Nullable Source> SOURCE = new AtomicReference<>();

    /** Makes zeros that start at a page. It is thread-safe. */
    @ProviderType
    public interface Source {
        /** Returns memory that the garbage collector frees, or nothing where a copy for each call is the better way. */
        Optional<MemorySegment> tryAllocate(long bytes);

        /** Returns memory that ends with the arena. */
        MemorySegment allocate(long bytes, Arena arena);

        boolean isWorker();
    }

    private ShareableMemory() {}

    /** Returns zeros that the garbage collector frees. */
    public static MemorySegment allocate(long bytes, long alignment) {
        Source source = SOURCE.get();
        Optional<MemorySegment> shared = source == null ? Optional.empty() : source.tryAllocate(bytes);
        return shared.isPresent() ? shared.get() : Arena.ofAuto().allocate(bytes, alignment);
    }

    /** Returns the source of memory that the parent can map, if this process is a worker. */
    public static Optional<Source> inWorker() {
        return Optional.ofNullable(SOURCE.get()).filter(Source::isWorker);
    }

    public static void attach(Source source) {
        SOURCE.set(source);
    }

    public static void detach(Source source) {
        SOURCE.compareAndSet(source, null);
    }
}
