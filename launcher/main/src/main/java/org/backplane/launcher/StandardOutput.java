package org.backplane.launcher;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Standard output, on which a full disk is an error and a reader that needs no more, such as {@code head}, is none. */
final class StandardOutput extends FileOutputStream {
    private static final int S_IFMT = 0xF000;
    private static final int S_IFIFO = 0x1000;

    private StandardOutput() {
        super(FileDescriptor.out);
    }

    static PrintStream open() {
        return new PrintStream(new StandardOutput(), true, System.out.charset());
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            super.write(bytes, offset, length);
        } catch (IOException e) {
            Path stdout = Path.of("/dev/stdout");
            if (!Files.exists(stdout) || ((int) Files.getAttribute(stdout, "unix:mode") & S_IFMT) != S_IFIFO) {
                throw e;
            }
        }
    }
}
