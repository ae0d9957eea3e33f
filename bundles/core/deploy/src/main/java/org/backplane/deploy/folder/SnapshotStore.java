package org.backplane.deploy.folder;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.runtime.Snapshots;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;

/**
 * The copies of deployed files, and the record of what each target last accepted and what stands refused.
 *
 * <p>The store is the folder {@code deployed-1/KIND} in {@code backplane.state}, where 1 is the format's version. It has
 * a folder for each copy, named by the digest, and {@code index.properties} with lines {@code accepted.TARGET = DIGEST
 * FILE} and {@code refused.FILE = DIGEST RETRY CODE}, followed by the message and the fix on lines of their own.
 */
final class SnapshotStore {
    private static final String FORMAT_FOLDER = "deployed-1";
    private static final String ACCEPTED = "accepted.";
    private static final String REFUSED = "refused.";
    private static final Pattern ACCEPTANCE = Pattern.compile("(?s)(\\p{XDigit}{64}) (.+)");
    private static final Pattern REFUSAL = Pattern.compile("(?s)(\\p{XDigit}{64}) (\\w+) (\\w+)\n(.*)\n(.*)");

    private final Path folder;
    private final PropertiesFile index;
    private long serial;

    private SnapshotStore(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        if (Files.getFileStore(folder).supportsFileAttributeView("posix")) {
            Files.setPosixFilePermissions(
                    folder, PosixFilePermissions.fromString("rwx------")); // What is in it gets run.
        }
        this.index = new PropertiesFile(folder.resolve("index.properties"));
    }

    /** Opens the store in the state folder, or in the bundle's storage if there is none that can be written. */
    static SnapshotStore open(BundleContext context, String kind) throws IOException {
        Path below = Path.of(FORMAT_FOLDER, kind);
        Optional<String> state = Stream.of(context.getProperty("backplane.state"), System.getenv("BACKPLANE_STATE"))
                .filter(value -> value != null && !value.isBlank())
                .findFirst();
        try {
            if (state.isPresent()) {
                return new SnapshotStore(UserText.path(state.get().strip()).resolve(below));
            }
        } catch (IOException | InvalidPathException e) {
            Log.warn("the last good " + kind + " will not survive a restart: " + e
                    + "\n  fix: set backplane.state to a folder that can be written");
        }
        return new SnapshotStore(context.getDataFile("").toPath().resolve(below));
    }

    /** Copies a file, unless the store has those contents. Returns nothing if the file changed meanwhile. */
    Optional<Snapshot> take(Path file, FileTime modified) throws IOException {
        String digest = digestOf(file);
        Path copy = copyOf(file, digest);
        if (!Files.exists(copy) || !digestOf(copy).equals(digest)) {
            Path parent = requireNonNull(copy.getParent());
            delete(parent);
            Files.createDirectories(parent);
            Snapshots.link(copy, file);
            try (InputStream in = new FileInputStream(file.toFile())) {
                Files.copy(in, copy);
            }
            if (!digestOf(copy).equals(digest)) {
                return Optional.empty();
            }
        }
        return Optional.of(new Snapshot(file, copy, digest, modified, ++serial));
    }

    private Path copyOf(Path file, String digest) {
        return folder.resolve(digest + "-" + Integer.toHexString(file.toString().hashCode()))
                .resolve(file.getFileName());
    }

    private static String digestOf(Path file) throws IOException {
        try (DigestInputStream in =
                new DigestInputStream(new FileInputStream(file.toFile()), MessageDigest.getInstance("SHA-256"))) {
            in.transferTo(OutputStream.nullOutputStream());
            return HexFormat.of().formatHex(in.getMessageDigest().digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    /** Returns what each target last accepted, as far as the copies are whole. */
    Map<String, Snapshot> accepted() {
        Map<String, Snapshot> accepted = new HashMap<>();
        for (String key : index.keys()) {
            Matcher entry = ACCEPTANCE.matcher(index.get(key).orElse(""));
            if (key.startsWith(ACCEPTED) && entry.matches()) {
                try {
                    Path file = Path.of(entry.group(2));
                    Path copy = copyOf(file, entry.group(1));
                    if (digestOf(copy).equals(entry.group(1))) {
                        accepted.put(
                                key.substring(ACCEPTED.length()),
                                new Snapshot(file, copy, entry.group(1), FileTime.fromMillis(0), 0));
                    }
                } catch (IOException | InvalidPathException e) {
                    Log.warn("the last good copy of " + entry.group(2) + " is lost: " + e.getMessage());
                }
            }
        }
        return accepted;
    }

    void setAccepted(String target, @Nullable Snapshot snapshot) {
        index.put(ACCEPTED + target, snapshot == null ? null : snapshot.digest() + " " + snapshot.file());
    }

    /** Returns the refusal that was stored for these contents of this file. */
    Optional<Refusal> refusalOf(Snapshot snapshot) {
        try {
            return index.get(REFUSED + snapshot.file())
                    .map(REFUSAL::matcher)
                    .filter(entry -> entry.matches() && entry.group(1).equals(snapshot.digest()))
                    .map(entry -> new Refusal(
                            Finding.Code.valueOf(entry.group(3)),
                            entry.group(4),
                            entry.group(5),
                            Refusal.Retry.valueOf(entry.group(2))));
        } catch (IllegalArgumentException damaged) {
            return Optional.empty();
        }
    }

    void setRefused(Snapshot snapshot, Refusal refusal) {
        Finding finding = refusal.finding();
        index.put(
                REFUSED + snapshot.file(),
                String.join(
                                " ",
                                snapshot.digest(),
                                refusal.retry().name(),
                                finding.code().name()) + "\n" + finding.message() + "\n"
                        + finding.fix().replace('\n', ' '));
    }

    void forgetRefusal(Path file) {
        index.put(REFUSED + file, null);
    }

    /** Removes the copies of all other snapshots, and the refusals of files that have gone. */
    void retain(Collection<Snapshot> inUse, Set<Path> files) {
        Set<String> keys = files.stream().map(file -> REFUSED + file).collect(Collectors.toSet());
        index.keys().stream()
                .filter(key -> key.startsWith(REFUSED) && !keys.contains(key))
                .forEach(key -> index.put(key, null));
        Set<Path> kept =
                inUse.stream().map(snapshot -> snapshot.copy().getParent()).collect(Collectors.toSet());
        for (File each : requireNonNullElse(folder.toFile().listFiles(File::isDirectory), new File[0])) {
            if (!kept.contains(each.toPath())) {
                delete(each.toPath());
            }
        }
    }

    /** What cannot be deleted now is tried again at the next change. */
    private static void delete(Path copyFolder) {
        Stream.of(requireNonNullElse(copyFolder.toFile().listFiles(), new File[0]))
                .forEach(File::delete);
        copyFolder.toFile().delete();
    }
}
