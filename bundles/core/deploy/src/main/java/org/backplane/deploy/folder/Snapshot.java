package org.backplane.deploy.folder;

import java.nio.file.Path;
import java.nio.file.attribute.FileTime;

/**
 * A deployed file as it was once nobody wrote to it any more.
 *
 * @param file where it was deployed
 * @param copy a private copy under the same name, which never changes
 * @param digest the SHA-256 of the contents
 * @param modified the file's own time, by which the newest of several is chosen
 * @param serial tells apart two publications of the same contents
 */
public record Snapshot(Path file, Path copy, String digest, FileTime modified, long serial) {}
