package org.backplane.example.checksum.zlib;

import org.backplane.example.checksum.Checksum;

/** The contract over the binding. The caller cannot give a wrong length, so it cannot crash the JVM. */
record ZlibChecksum(Zlib zlib) implements Checksum {
    @Override
    public long crc32(byte[] data) {
        return zlib.crc32(0, data, data.length) & 0xffffffffL; // C's long has 32 bits on Windows.
    }

    @Override
    public String engine() {
        return "zlib";
    }
}
