package org.backplane.example.checksum.zlib;

import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.VersionSource;

/** The part of {@code zlib.h} that the backend uses. */
@Binding
interface Zlib {
    String zlibVersion();

    long crc32(long crc, byte[] data, int length);

    @VersionSource
    default LibraryVersion version() {
        return new LibraryVersion(zlibVersion());
    }
}
