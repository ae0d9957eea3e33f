package org.backplane.transfer;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A submitted batch. It is thread-safe, and needs no closing.
 *
 * <p>It cannot be cancelled. It runs to its end whether or not anyone waits, also after its agent was closed or its
 * backend stopped, and keeps its memory until then.
 */
@ProviderType
public interface Transfer {
    /** Where a transfer is in its life. */
    enum State {
        RUNNING,
        DONE,
        /** It has ended, and any part of its bytes may have moved. */
        FAILED
    }

    /** Returns how many bytes it moves. */
    long byteSize();

    /** Returns its state, without waiting. */
    State poll();

    /**
     * Waits until it is done.
     *
     * @throws TransferException if it has failed
     * @throws TimeoutException if it is still running; it goes on, and can be awaited again
     */
    void await(Duration timeout) throws InterruptedException, TimeoutException;

    /**
     * Returns a new future that completes when it is done, or with its {@link TransferException}. Cancelling the future
     * does not affect the transfer. Its dependent actions may block.
     */
    CompletableFuture<@Nullable Void> future();
}
