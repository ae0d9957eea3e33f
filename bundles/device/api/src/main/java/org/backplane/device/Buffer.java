package org.backplane.device;

import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** Memory that a device works on. It is thread-safe. */
@LiveObject
@ProviderType
public interface Buffer extends AutoCloseable {
    Device device();

    long byteSize();

    /**
     * Returns a part of this buffer, which shares its memory and is closed with it.
     *
     * @throws IndexOutOfBoundsException if the range is not inside this buffer
     */
    Buffer slice(long offset, long bytes);

    /**
     * Unsafe: returns its address for another library. Keep the buffer open for as long as that uses it, or tell the
     * stream with {@link Stream#keepUntilDone}.
     */
    long unsafeAddress();

    /** Waits for the queued work that uses it, and frees it. A graph that uses it keeps the memory until it is closed. */
    @Override
    void close();
}
