package org.backplane.deploy.folder;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/**
 * Looks at one folder, and takes a snapshot of each file once it has stopped changing. One thread uses it.
 *
 * <p>It polls and follows links, so it also sees network file systems, a folder that is made later, and a Kubernetes
 * volume, whose files are links that all change with one rename. It opens nothing but regular files.
 */
final class FolderScanner implements AutoCloseable {
    /** How long a file that was renamed into place, or made between two looks, must stay unchanged. */
    static final Duration QUIET = Duration.ofMillis(250);

    /** The same for a file that is written in place, perhaps by several commands, and how long a deleted one may be away. */
    private static final Duration LONG_QUIET = Duration.ofSeconds(1);

    /** The same while its writer has it open. There is a limit, since truncating by path is a write with no close. */
    private static final Duration STALLED = Duration.ofSeconds(30);

    private static final String ATTRIBUTES =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix")
                    ? "unix:fileKey,size,lastModifiedTime,isRegularFile,ctime"
                    : "fileKey,size,lastModifiedTime,isRegularFile";

    /** One name in the folder. */
    static final class Entry {
        /** All that shows a change without reading the file, or null while it is absent. Nobody can set the ctime. */
        private @Nullable Map<String, Object> attributes;

        private long changedAt;
        private boolean inPlace;
        private boolean settled;
        private @Nullable Snapshot snapshot;
        private @Nullable Finding problem;

        /** Returns the latest contents that were whole and could be read. */
        Optional<Snapshot> snapshot() {
            return Optional.ofNullable(snapshot);
        }

        Optional<Finding> problem() {
            return Optional.ofNullable(problem);
        }

        boolean isSettled() {
            return settled;
        }

        private boolean isQuietFor(Duration time) {
            return System.nanoTime() - changedAt >= time.toNanos();
        }
    }

    private final Path folder;
    private final Predicate<Path> wanted;
    private final SnapshotStore store;
    private final Optional<OpenWriters> writers;
    private final Map<Path, Entry> entries = new TreeMap<>();
    private boolean first = true;

    FolderScanner(Path folder, Predicate<Path> wanted, SnapshotStore store) {
        this.folder = folder;
        this.wanted = wanted;
        this.store = store;
        this.writers = OpenWriters.of(folder);
    }

    Map<Path, Entry> entries() {
        return entries;
    }

    /** Looks once, and returns whether a file has settled or gone. */
    boolean scan() {
        String[] names = folder.toFile().list();
        if (names == null && Files.exists(folder)) {
            return false; // A folder that cannot be read just now has lost nothing.
        }
        for (String name : requireNonNullElse(names, new String[0])) {
            // A name that the locale cannot decode has U+FFFD, and could not be opened.
            if (!name.startsWith(".") && name.indexOf('\uFFFD') < 0 && wanted.test(folder.resolve(name))) {
                entries.computeIfAbsent(folder.resolve(name), _ -> new Entry());
            }
        }
        entries.forEach(this::look);
        Set<String> beingWritten = writers.map(OpenWriters::names).orElse(Set.of());
        boolean news = entries.values()
                .removeIf(entry -> entry.attributes == null && (entry.changedAt == 0 || entry.isQuietFor(LONG_QUIET)));
        for (Map.Entry<Path, Entry> each : entries.entrySet()) {
            Entry entry = each.getValue();
            Duration quiet = beingWritten.contains(String.valueOf(each.getKey().getFileName()))
                    ? STALLED
                    : entry.inPlace ? LONG_QUIET : QUIET;
            if (!entry.settled && entry.attributes != null && entry.isQuietFor(quiet)) {
                settle(each.getKey(), entry, entry.attributes);
                news |= entry.settled;
            }
        }
        first = false;
        return news;
    }

    private void look(Path file, Entry entry) {
        Map<String, Object> now = attributesOf(file);
        Map<String, Object> before = entry.attributes;
        if (!Objects.equals(now, before)) {
            entry.inPlace = now != null && before != null && Objects.equals(now.get("fileKey"), before.get("fileKey"));
            entry.attributes = now;
            entry.settled = false;
            entry.changedAt = System.nanoTime();
            // What has lain there since before the start need not be waited for.
            if (first
                    && now != null
                    && now.get("ctime") instanceof FileTime changed
                    && changed.toInstant().plus(LONG_QUIET).isBefore(Instant.now())) {
                entry.changedAt -= QUIET.toNanos();
            }
        }
    }

    /** Returns null for a file that is absent, a broken link or a folder. */
    private static @Nullable Map<String, Object> attributesOf(Path file) {
        try {
            return Files.isDirectory(file) ? null : Files.readAttributes(file, ATTRIBUTES);
        } catch (NoSuchFileException _) {
            return null;
        } catch (IOException e) {
            return Map.of("error", e.toString());
        }
    }

    private void settle(Path file, Entry entry, Map<String, Object> attributes) {
        Finding problem = null;
        try {
            if (!Objects.equals(attributes.get("isRegularFile"), true)) {
                throw new IOException(attributes
                        .getOrDefault("error", "it is a pipe, socket or device")
                        .toString());
            }
            Optional<Snapshot> snapshot =
                    store.take(file, (FileTime) requireNonNull(attributes.get("lastModifiedTime")));
            if (snapshot.isEmpty() || !attributes.equals(attributesOf(file))) {
                return;
            }
            entry.snapshot = snapshot.get();
        } catch (IOException e) {
            problem = new Finding(
                    Finding.Code.NOT_PERMITTED,
                    file + " cannot be deployed: " + e.getMessage(),
                    "put a regular file there that this user may read, and keep free space in backplane.state");
            Log.warn(problem.toString());
        }
        entry.problem = problem;
        entry.settled = true;
    }

    @Override
    public void close() {
        writers.ifPresent(OpenWriters::close);
    }
}
