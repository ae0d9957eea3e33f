package org.backplane.module.tvmffi.call;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.backplane.device.spi.PendingWork;
import org.backplane.module.TensorDevice;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;
import org.jspecify.annotations.Nullable;

/** The work that kernels have queued on GPUs, which goes on after their calls have returned. It is thread-safe. */
public final class QueuedWork {
    private static final Duration IDLE = Duration.ofSeconds(1);
    /** Set only during a call, so no thread keeps this bundle's classes. */
    private static final ThreadLocal<DeviceMemory> MEMORY = new ThreadLocal<>();

    private final Map<ObjectOwner, PendingWork> byLibrary = new ConcurrentHashMap<>();
    private final Executor releases = new ThreadPoolExecutor(
            0,
            1,
            IDLE.toMillis(),
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            task -> DaemonThreads.create("kernel memory release", 0, task));

    /** Returns the streams that may still be running a generation's kernels. */
    public PendingWork of(ObjectOwner generation) {
        return byLibrary.computeIfAbsent(generation, _ -> new PendingWork());
    }

    /** Waits for those streams. No call of the generation may be running. */
    public void await(ObjectOwner generation) {
        PendingWork pending = byLibrary.remove(generation);
        if (pending != null) {
            pending.await();
        }
    }

    /** Runs a release that waits for a stream, which a caller must not: the stream may be waiting for that caller. */
    public void inBackground(Runnable release) {
        releases.execute(() -> {
            try {
                release.run();
            } catch (RuntimeException e) {
                Log.warn("releasing what a kernel's queued work has used failed: " + e);
            }
        });
    }

    /** Sets or removes where this thread's kernel gets a device's memory, and returns what was set before. */
    @Nullable
    public DeviceMemory serve(@Nullable DeviceMemory next) {
        DeviceMemory before = MEMORY.get();
        if (next == null) {
            MEMORY.remove();
        } else {
            MEMORY.set(next);
        }
        return before;
    }

    /** Returns the memory of a device, if this thread is calling a kernel on one of its streams. */
    public Optional<DeviceMemory> memoryOf(TensorDevice device) {
        return Optional.ofNullable(MEMORY.get()).filter(call -> call.device().equals(device));
    }
}
