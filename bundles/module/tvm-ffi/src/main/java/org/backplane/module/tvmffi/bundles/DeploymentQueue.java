package org.backplane.module.tvmffi.bundles;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Log;
import org.backplane.spi.DaemonThreads;

/**
 * Runs deployments off the framework's threads. Tasks that share a key run in the order of their events, and others
 * side by side, so that a kernel which hangs in its probe holds up no other. It is thread-safe.
 */
final class DeploymentQueue {
    /** Ends a wait that a consumer's own lock has turned into a deadlock. */
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

    private final Map<Object, CompletableFuture<?>> lastByKey = new ConcurrentHashMap<>();
    private final Set<Thread> running = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Queues a task. The clean-up runs also if the task is skipped. */
    synchronized void submit(Collection<?> keys, Runnable task, Runnable cleanUp) {
        CompletableFuture<?> done = allOf(keys)
                .exceptionally(_ -> null)
                .thenRunAsync(() -> run(task, cleanUp), next -> DaemonThreads.start("kernel bundles", next));
        keys.forEach(key -> lastByKey.put(key, done));
        var _ = done.whenComplete((_, _) -> keys.forEach(key -> lastByKey.remove(key, done)));
    }

    private CompletableFuture<Void> allOf(Collection<?> keys) {
        return CompletableFuture.allOf(keys.stream()
                .flatMap(key -> Stream.ofNullable(lastByKey.get(key)))
                .toArray(CompletableFuture<?>[]::new));
    }

    private void run(Runnable task, Runnable cleanUp) {
        running.add(Thread.currentThread());
        try {
            try {
                if (!closed) {
                    task.run();
                }
            } finally {
                cleanUp.run();
            }
        } catch (Throwable e) {
            Log.get().log(closed ? Level.DEBUG : Level.WARNING, "deploying a kernel bundle failed", e);
        } finally {
            running.remove(Thread.currentThread());
        }
    }

    /** Returns a live view of the keys of the tasks that have not ended. */
    Set<Object> keys() {
        return lastByKey.keySet();
    }

    /** Waits for the tasks that have been queued with any of the keys. A task itself never waits. */
    void await(Collection<?> keys) {
        try {
            if (!running.contains(Thread.currentThread())) {
                allOf(keys).get(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BackplaneException("interrupted while kernel bundles were being deployed", e);
        } catch (ExecutionException | TimeoutException e) {
            throw new BackplaneException("kernel bundles are still being deployed: try again", e);
        }
    }

    void close() {
        closed = true;
    }
}
