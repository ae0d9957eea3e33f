package org.backplane.worker.memory;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.HashMap;
import java.util.Map;
import org.backplane.worker.wire.MalformedMessageException;
import org.jspecify.annotations.Nullable;

/** The blocks of another process that this one keeps mapped, so that their next use costs nothing. It is thread-safe. */
public final class Mappings implements AutoCloseable {
    private final long pid;
    private final boolean revocable;
    private final Map<Long, MemorySegment> blocks = new HashMap<>();
    private @Nullable Arena arena;

    /** With {@code revocable}, the segments that it has given out end with {@link #close}. */
    public Mappings(long pid, boolean revocable) {
        this.pid = pid;
        this.revocable = revocable;
    }

    synchronized MemorySegment get(long id, int descriptor, long bytes) {
        return blocks.computeIfAbsent(id, _ -> revocable ? revocable(map(descriptor, bytes)) : map(descriptor, bytes));
    }

    /** Maps a block that is used once. */
    MemorySegment map(int descriptor, long bytes) {
        try {
            return SharedMemory.map(pid, descriptor, bytes);
        } catch (IOException e) {
            throw new MalformedMessageException("it names memory that cannot be mapped: " + e.getMessage());
        }
    }

    @SuppressWarnings({"restricted", "MustBeClosedChecker", "ReachabilityFenceUsage"})
    private MemorySegment revocable(MemorySegment mapping) {
        if (arena == null) {
            arena = Arena.ofShared();
        }
        return mapping.reinterpret(arena, _ -> Reference.reachabilityFence(mapping));
    }

    /** Lets go of a block. It stays mapped while a segment of it is reachable. */
    public synchronized void forget(long id) {
        blocks.remove(id);
    }

    @Override
    public synchronized void close() {
        blocks.clear();
        try {
            if (arena != null) {
                arena.close();
            }
        } catch (IllegalStateException _) {
            // I/O or a native call still uses a segment. That keeps the mapping, which stays valid.
        }
        arena = null;
    }
}
