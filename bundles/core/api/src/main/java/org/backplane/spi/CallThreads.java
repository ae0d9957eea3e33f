package org.backplane.spi;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Platform threads for native calls that block or need a large stack.
 *
 * <p>The caller always waits for the result, since native code cannot be cancelled and the library must stay mapped
 * under it. An interrupt is kept for later. What the work throws is thrown to the caller.
 */
@ProviderType
public interface CallThreads {
    /** The limit for calls that may wait for each other, and so must never wait for a thread. */
    int UNLIMITED = Integer.MAX_VALUE;

    /** Runs the work on one of these threads. */
    <T extends @Nullable Object> T call(Supplier<T> work);

    /** Runs the work on one of these threads if the caller is virtual, so that no carrier blocks; otherwise in place. */
    <T extends @Nullable Object> T callIfVirtual(Supplier<T> work);

    /** As {@link #callIfVirtual}, for work with no result. */
    default void runIfVirtual(Runnable work) {
        callIfVirtual(() -> {
            work.run();
            return true;
        });
    }
}
