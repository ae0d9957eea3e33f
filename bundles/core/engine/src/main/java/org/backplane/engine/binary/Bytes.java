package org.backplane.engine.binary;

import java.io.IOException;
import java.io.RandomAccessFile;

/** Random access to a file's contents. Only what is asked for is read. */
public interface Bytes {
    long size();

    /** Fills the array from an offset. The caller has checked the range. */
    void read(long offset, byte[] into) throws IOException;

    /** Returns up to {@code most} bytes from an offset inside the file. */
    default byte[] upTo(long offset, int most) throws IOException {
        byte[] bytes = new byte[(int) Math.min(most, size() - offset)];
        read(offset, bytes);
        return bytes;
    }

    static Bytes of(RandomAccessFile file) throws IOException {
        long size = file.length();
        return new Bytes() {
            @Override
            public long size() {
                return size;
            }

            @Override
            public void read(long offset, byte[] into) throws IOException {
                file.seek(offset);
                file.readFully(into);
            }
        };
    }
}
