package org.backplane.transfer;

import org.osgi.annotation.versioning.ProviderType;

/** The far side of a transfer: a peer's {@link RemoteRegion}, or a {@link Region} that is a file. */
@ProviderType
public interface Target {
    String name();

    MemoryKind kind();

    long byteSize();
}
