package org.backplane.device;

import java.lang.foreign.MemorySegment;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** Page-locked host memory, which Java and the devices of its backend can both use. */
@LiveObject
@ProviderType
public interface PinnedBuffer extends Buffer {
    /**
     * Returns the memory, for any thread. Access throws {@link IllegalStateException} once the memory is freed. What a
     * queued copy writes is there after its stream has been synchronized.
     */
    MemorySegment segment();
}
