package org.backplane.worker.channel;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/** The futures here that follow those of the other process, and fail if that ends first. It is thread-safe. */
final class Futures {
    /** What a future crosses as. */
    interface Source {
        void whenComplete(BiConsumer<@Nullable Object, @Nullable Throwable> listener);
    }

    private final Set<CompletableFuture<?>> pending = ConcurrentHashMap.newKeySet();

    static Source sourceOf(CompletionStage<?> future) {
        return listener -> {
            var _ = future.whenComplete(listener);
        };
    }

    @SuppressWarnings("UndefinedEquals") // A future is equal to itself alone.
    CompletableFuture<@Nullable Object> follow(Source source) {
        CompletableFuture<@Nullable Object> future = new CompletableFuture<>();
        pending.add(future);
        source.whenComplete((value, thrown) -> {
            pending.remove(future);
            if (thrown == null) {
                future.complete(value);
            } else {
                future.completeExceptionally(thrown);
            }
        });
        return future;
    }

    /** Fails them all. What depends on them runs on the calling thread. */
    void fail(String reason) {
        pending.forEach(future -> future.completeExceptionally(new BackplaneException(reason)));
        pending.clear();
    }
}
