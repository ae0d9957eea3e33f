package org.backplane.nvidia.kernels;

import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelManager;
import org.jspecify.annotations.Nullable;

/** The kernels of one label, one for each architecture. It is thread-safe. */
final class Label implements AutoCloseable {
    /** A kernel, and the digest of what it was compiled from where that can be known. */
    private record Entry(LazyKernel kernel, Optional<String> sources) {}

    private final Cuda cuda;
    private final ConcurrentMap<Integer, Entry> entries = new ConcurrentHashMap<>();

    /** Held during a compile, so that those who ask for the same kernel find it when their turn comes. */
    private final Lock changing = new ReentrantLock();

    private @Nullable CacheConfig cacheConfig;

    Label(Cuda cuda) {
        this.cuda = cuda;
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    @Nullable
    LazyKernel kernel(Integer architecture) {
        Entry entry = entries.get(architecture);
        return entry == null ? null : entry.kernel();
    }

    /** Builds a kernel unless the label has it, and returns whether the compiler ran. */
    boolean put(int architecture, Optional<String> sources, String kernelName, Supplier<KernelManager.Build> compiler) {
        Entry old;
        KernelManager.Build build;
        changing.lock();
        try {
            old = entries.get(architecture);
            if (old != null && sources.isPresent() && old.sources().equals(sources)) {
                return false;
            }
            build = compiler.get();
            LazyKernel kernel =
                    new LazyKernel(cuda, build.program().code(), build.program().loweredName(kernelName));
            if (cacheConfig != null) {
                kernel.setCacheConfig(cacheConfig);
            }
            entries.put(architecture, new Entry(kernel, sources));
        } finally {
            changing.unlock();
        }
        if (old != null) {
            old.kernel().close();
        }
        return !build.cached();
    }

    void setCacheConfig(CacheConfig config) {
        changing.lock();
        try {
            cacheConfig = config;
            entries.values().forEach(entry -> entry.kernel().setCacheConfig(config));
        } finally {
            changing.unlock();
        }
    }

    @Override
    public void close() {
        entries.values().forEach(entry -> entry.kernel().close());
    }
}
