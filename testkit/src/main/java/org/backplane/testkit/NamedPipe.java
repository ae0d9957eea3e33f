package org.backplane.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** Lets a test know that a call is blocked in native code, and end it. */
public record NamedPipe(Path path) {
    public static NamedPipe in(Path folder) throws Exception {
        Path path = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", path.toString()).start().waitFor())
                .isZero();
        return new NamedPipe(path);
    }

    /** Opening for writing returns only when the reader has opened it too. */
    public OutputStream awaitReader() throws IOException {
        return new FileOutputStream(path.toFile());
    }
}
