package org.backplane.runtime;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Ties a deployer's copy of a library to the file that it was taken from. Loading the copy then shows that file's path
 * and finds that file's neighbours, whatever has been written there since.
 */
public final class Snapshots {
    private static final String SUFFIX = ".backplane-source";

    private Snapshots() {}

    public static void link(Path snapshot, Path source) throws IOException {
        Files.createSymbolicLink(Path.of(snapshot + SUFFIX), source);
    }

    /** Returns the file that a snapshot stands for, and any other file itself. */
    public static Path sourceOf(Path file) {
        try {
            return Files.readSymbolicLink(Path.of(file + SUFFIX));
        } catch (IOException noSnapshot) {
            return file;
        }
    }
}
