package org.backplane.worker.memory;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.backplane.worker.linux.MemoryFile;

/**
 * This process's blocks of memory that another can map. Each is a file of its own, so either process may let go of it
 * first, and memory that one still uses is never given out again. It is thread-safe.
 */
public final class SharedMemory {
    /** Below this, copying costs less than a block does. */
    public static final long SMALLEST = 32 << 10;

    /** Each block takes a descriptor. Past so many, memory that is only wished to be shared is not. */
    private static final int MOST_BLOCKS = 2048;

    private static final NavigableMap<Long, Block> BLOCKS = new ConcurrentSkipListMap<>();
    private static final List<LongConsumer> WATCHERS = new CopyOnWriteArrayList<>();
    private static final AtomicLong IDS = new AtomicLong();

    /** The weight of the mappings that only the garbage collector can end, and that are new since it was last asked. */
    private static final AtomicLong UNCOLLECTED = new AtomicLong();

    private static volatile long collectAfter = Runtime.getRuntime().maxMemory();

    /** A block. Its id is never used again, as its address and its descriptor are. */
    record Block(long id, MemoryFile file, long address) {}

    private SharedMemory() {}

    /** Returns zeros that start at a page, and last as long as the arena. */
    public static MemorySegment allocate(long bytes, Arena arena) throws IOException {
        return allocate(bytes, arena, () -> {});
    }

    /** Returns zeros that the garbage collector frees, or nothing if they are few or cannot be shared. */
    public static Optional<MemorySegment> tryAllocate(long bytes) {
        if (bytes < SMALLEST || bytes > Runtime.getRuntime().maxMemory() || BLOCKS.size() >= MOST_BLOCKS) {
            return Optional.empty();
        }
        try {
            return Optional.of(allocate(bytes, Arena.ofAuto(), weigh(bytes)));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private static MemorySegment allocate(long bytes, Arena arena, Runnable onFree) throws IOException {
        MemoryFile file = MemoryFile.create(bytes);
        long id = IDS.incrementAndGet();
        AtomicLong address = new AtomicLong();
        try {
            MemorySegment memory = file.map(arena, () -> {
                BLOCKS.remove(address.get());
                file.close();
                WATCHERS.forEach(watcher -> watcher.accept(id));
                onFree.run();
            });
            address.set(memory.address());
            BLOCKS.put(memory.address(), new Block(id, file, memory.address()));
            return memory;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Maps another process's block, until the garbage collector finds it unused. */
    static MemorySegment map(long pid, int descriptor, long bytes) throws IOException {
        try (MemoryFile file = MemoryFile.open(pid, descriptor, bytes)) {
            return file.map(Arena.ofAuto(), weigh(bytes));
        }
    }

    static Optional<Block> blockOf(MemorySegment segment) {
        return Optional.ofNullable(segment.isNative() ? BLOCKS.floorEntry(segment.address()) : null)
                .map(Map.Entry::getValue)
                .filter(block -> segment.byteSize() <= block.file().size() - (segment.address() - block.address()));
    }

    /** Has a watcher told the id of each block that is freed, until the result is run. */
    public static Runnable watch(LongConsumer watcher) {
        WATCHERS.add(watcher);
        return () -> WATCHERS.remove(watcher);
    }

    /** Sets how many bytes may be mapped before the collector is asked to run. The default is the heap's limit. */
    public static void collectAfter(long bytes) {
        collectAfter = bytes;
    }

    /**
     * Counts a mapping, as the JDK counts direct memory: the collector does not see its size, and might never run. It
     * returns what takes the mapping off the count.
     */
    private static Runnable weigh(long bytes) {
        long weight = Math.max(bytes, collectAfter / (MOST_BLOCKS / 2));
        if (UNCOLLECTED.addAndGet(weight) > collectAfter) {
            UNCOLLECTED.set(weight);
            System.gc();
        }
        return () -> UNCOLLECTED.updateAndGet(now -> Math.max(0, now - weight));
    }
}
