package org.backplane.nvidia.kernels;

import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;
import org.jspecify.annotations.Nullable;

/** The kernels of one label, one for each architecture. It is thread-safe. */
final class LabelledKernel implements AutoCloseable {
    /** A kernel, and the digest of what it was compiled from where that can be known. */
    private record Entry(LazyKernel kernel, Program program, Optional<String> sources) {}

    private final Cuda cuda;
    private final ConcurrentMap<Integer, Entry> entries = new ConcurrentHashMap<>();

    /** Held during a compile, so that those who ask for the same kernel find it when their turn comes. */
    private final Lock changing = new ReentrantLock();

    private @Nullable CacheConfig cacheConfig;

    LabelledKernel(Cuda cuda) {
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
    boolean put(
            int architecture,
            Program program,
            String kernelName,
            Function<Program, Optional<String>> digest,
            Function<Optional<String>, KernelManager.Build> compiler) {
        Entry before = entries.get(architecture);
        Optional<String> sources = digest.apply(program);
        Entry old;
        KernelManager.Build build;
        changing.lock();
        try {
            old = entries.get(architecture);
            // Where the sources cannot be known, only a compile that ended during this call is as good as a new one.
            if (old != null
                    && old.program().equals(program)
                    && old.sources().equals(sources)
                    && (sources.isPresent() || !old.equals(before))) {
                return false;
            }
            build = compiler.apply(sources);
            LazyKernel kernel =
                    new LazyKernel(cuda, build.program().code(), build.program().loweredName(kernelName));
            if (cacheConfig != null) {
                kernel.setCacheConfig(cacheConfig);
            }
            if (old != null) {
                kernel.loadBeside(old.kernel());
            }
            // A header may have been edited during the compile.
            boolean unchanged = digest.apply(program).equals(sources);
            entries.put(architecture, new Entry(kernel, program, unchanged ? sources : Optional.empty()));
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
