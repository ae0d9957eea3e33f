package org.backplane.nvidia.cuda;

import org.backplane.api.LibraryVersion;
import org.backplane.binding.Out;
import org.backplane.binding.VersionSource;

/** The part of a binding whose names depend on the driver's version. */
interface VersionedBinding {
    int cuDriverGetVersion(@Out int[] version);

    /** Returns 0.0 for the stub, which writes no version. */
    @VersionSource
    default LibraryVersion version() {
        int[] number = new int[1];
        cuDriverGetVersion(number);
        return LibraryVersion.of(number[0] / 1000, number[0] % 1000 / 10);
    }
}
