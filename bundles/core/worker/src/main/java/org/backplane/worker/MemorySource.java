package org.backplane.worker;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.ShareableMemory;
import org.backplane.worker.memory.SharedMemory;

/** Gives tensors and pinned buffers the memory that crosses in place. */
public record MemorySource(boolean isWorker) implements ShareableMemory.Source {
    /** Has this process's tensors use shared memory from now on, until the result is detached. */
    public static ShareableMemory.Source attach(boolean isWorker) {
        MemorySource source = new MemorySource(isWorker);
        ShareableMemory.attach(source);
        return source;
    }

    @Override
    public Optional<MemorySegment> tryAllocate(long bytes) {
        return SharedMemory.tryAllocate(bytes);
    }

    @Override
    public MemorySegment allocate(long bytes, Arena arena) {
        try {
            return SharedMemory.allocate(bytes, arena);
        } catch (IOException e) {
            throw new BackplaneException("cannot allocate " + bytes + " bytes of shared memory: " + e.getMessage(), e);
        }
    }
}
