package org.backplane.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.UUID;
import java.util.regex.Pattern;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.linux.elf.StubLibrary;
import org.backplane.runtime.Platform;

/**
 * Makes a dependency known to glibc by a name that is not its soname, with a {@link StubLibrary} that needs that name.
 *
 * <p>Each stub is kept in the cache, in a folder with a link to its library. It has a lasting path, so that the probe, this JVM and later
 * loads all open one file. A stub that is damaged is written again, and one whose library is gone is removed.
 */
final class AliasLibraries {
    private static final String FOLDER = "signposts";
    static final String FILE = "backplane-signpost.so";
    private static final Pattern NAME = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}+){4}");
    /** Time for another process to finish the folder that it is making. */
    private static final Duration YOUNG = Duration.ofMinutes(1);

    private AliasLibraries() {}

    /** Returns a library to open after this one, so that the dynamic linker knows this one by the name. */
    static Path of(Path library, String name, CacheFolder cache) {
        Path all = cache.folder(FOLDER);
        Path folder = all.resolve(
                UUID.nameUUIDFromBytes((library + "\0" + name).getBytes(UTF_8)).toString());
        try (CacheFolder.Scratch next = cache.scratch(FOLDER)) {
            Path links = Files.createDirectories(folder.resolve(StubLibrary.FOLDER));
            Files.move(
                    Files.createSymbolicLink(next.folder().resolve("link"), library),
                    links.resolve(name),
                    StandardCopyOption.ATOMIC_MOVE);
            byte[] content = StubLibrary.to(name, Platform.require());
            Path written = Files.write(next.folder().resolve(FILE), content);
            Path file = folder.resolve(FILE);
            // One that is whole stays, since another load may be opening it.
            if (!Files.isRegularFile(file) || Files.mismatch(file, written) >= 0) {
                Files.move(written, file, StandardCopyOption.ATOMIC_MOVE);
            }
            sweep(all);
            return file;
        } catch (IOException e) {
            throw CacheFolder.unusable(folder, e);
        }
    }

    private static void sweep(Path all) throws IOException {
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(all)) {
            for (Path folder : folders) {
                if (NAME.matcher(folder.getFileName().toString()).matches()
                        && CacheFolder.isOlderThan(folder, YOUNG)
                        && leadsNowhere(folder)) {
                    new CacheFolder.Scratch(folder).close();
                }
            }
        }
    }

    private static boolean leadsNowhere(Path folder) {
        File[] links = folder.resolve(StubLibrary.FOLDER).toFile().listFiles(File::exists);
        return links == null || links.length == 0;
    }
}
