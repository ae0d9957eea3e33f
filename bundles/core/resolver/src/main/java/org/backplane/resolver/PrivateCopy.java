package org.backplane.resolver;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.runtime.Platform;
import org.osgi.framework.Bundle;

/**
 * The libraries of a bundle, copied to a folder of their own so that each generation has its own files and
 * {@code $ORIGIN} finds the siblings.
 */
record PrivateCopy(Path folder) implements AutoCloseable {
    private static final Pattern FOLDER_NAME = Pattern.compile("(\\d{1,10})-\\d+");
    /** A process in another PID namespace looks dead, so it gets this long to load what it has copied. */
    private static final Duration YOUNG = Duration.ofHours(1);

    /** Returns the files that a bundle and its fragments carry for this platform, by name. */
    static Map<String, URL> filesOf(Bundle bundle) {
        Enumeration<URL> entries = bundle.findEntries(Platform.require().bundleFolder(), "*", false);
        Map<String, URL> files = new TreeMap<>();
        for (URL entry : entries == null ? List.<URL>of() : Collections.list(entries)) {
            String name = entry.getPath().substring(entry.getPath().lastIndexOf('/') + 1);
            if (!name.isEmpty()) {
                files.putIfAbsent(name, entry);
            }
        }
        return files;
    }

    static PrivateCopy of(Bundle bundle, Settings settings) {
        Path copies = settings.cache().resolve("copies");
        PrivateCopy copy = null;
        try {
            Files.createDirectories(
                    copies, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            sweep(copies);
            copy = new PrivateCopy(
                    Files.createTempDirectory(copies, ProcessHandle.current().pid() + "-"));
            for (Map.Entry<String, URL> file : filesOf(bundle).entrySet()) {
                try (InputStream in = file.getValue().openStream()) {
                    Files.copy(in, copy.folder().resolve(file.getKey()));
                }
            }
            return copy;
        } catch (IOException e) {
            if (copy != null) {
                copy.close();
            }
            throw new BackendUnavailableException(
                    Finding.Code.NOT_PERMITTED,
                    "cannot copy the libraries of " + bundle.getSymbolicName() + " to " + copies + ": " + e,
                    "set backplane.cache to a writable folder with free space");
        }
    }

    /** Removes what killed processes have left. */
    private static void sweep(Path copies) throws IOException {
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(copies)) {
            long youngest = System.currentTimeMillis() - YOUNG.toMillis();
            for (Path folder : folders) {
                Matcher name = FOLDER_NAME.matcher(folder.getFileName().toString());
                if (name.matches()
                        && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
                        && folder.toFile().lastModified() < youngest) {
                    new PrivateCopy(folder).close();
                }
            }
        }
    }

    /** Deletes the copy. That is safe while it is mapped, as the mapping keeps the contents. */
    @Override
    public void close() {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                Files.deleteIfExists(file);
            }
            Files.deleteIfExists(folder);
        } catch (IOException e) {
            Log.get().log(System.Logger.Level.DEBUG, "a later sweep must remove " + folder, e);
        }
    }
}
