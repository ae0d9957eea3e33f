package org.backplane.example.checksum;

import org.backplane.api.Contract;

/** Computes checksums. */
@Contract
public interface Checksum {
    /** Returns the CRC-32 of the bytes. */
    long crc32(byte[] data);

    /** Names the code that does the work. */
    String engine();
}
