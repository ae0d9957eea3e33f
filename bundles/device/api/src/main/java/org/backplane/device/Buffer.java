package org.backplane.device;

import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** Memory that a device works on. It is thread-safe. */
@LiveObject
@ProviderType
public interface Buffer extends AutoCloseable {
    Device device();

    long byteSize();

    /** Returns whether it is page-locked host memory: a {@link PinnedBuffer}, or a slice of one. */
    boolean isPinned();

    /**
     * Returns a part of this buffer, which shares its memory. Close it like any other; it ends at the latest with the
     * buffer that the memory was allocated as.
     *
     * @throws IndexOutOfBoundsException if the range is not inside this buffer
     */
    Buffer slice(long offset, long bytes);

    /**
     * Unsafe: returns its address for another library. Keep the buffer open for as long as that uses it, or tell the
     * stream with {@link Stream#keepUntilDone}.
     */
    long unsafeAddress();

    /**
     * Waits for each stream that has used it and was not synchronized since, and frees it. A graph that uses it keeps
     * the memory until that is closed.
     */
    @Override
    void close();
}
